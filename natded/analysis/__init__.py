"""What a run shows: statistics, frontiers, graphs and the report."""
