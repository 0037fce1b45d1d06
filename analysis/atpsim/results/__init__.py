"""What a run gave: columns, tables, traces, ceilings, explanations and statistics."""
