"""Reading on a Ray cluster. Nodes get inputs and models from Ray, and share no file system."""
