"""A tree with its columns and its report: train, predict, evaluate, store."""
