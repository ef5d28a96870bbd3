"""All SQL, and the datasets' files."""
