"""The networks and their export. The only package that imports torch (extra `train`)."""
