"""Reading many files: planning, resuming, local workers and Ray."""
