"""What a scenario means: its points, network, flows, routes and addresses."""
