"""Arrays to tree: bins, statistics, splits, growth, pruning and validation."""
