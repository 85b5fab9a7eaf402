"""Finding lines: pages in, bands out."""
