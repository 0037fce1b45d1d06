"""What the user wrote: the keys, their units, sweeps and host profiles."""
