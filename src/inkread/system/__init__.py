"""Files, cores, memory and worker processes."""
