"""Model to rule list to each output format."""
