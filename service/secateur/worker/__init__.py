"""Claims a job, trains it in a child process and records the outcome."""
