"""Statistics, the summary of a run, its graphs and its report."""
