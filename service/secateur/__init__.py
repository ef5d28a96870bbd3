"""Grow, prune and serve decision trees."""

__version__ = "0.1.0"
