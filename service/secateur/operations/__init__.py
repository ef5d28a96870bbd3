"""What a caller can do, free of HTTP."""
