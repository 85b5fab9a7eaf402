"""Text detection: finds the band of each line on a page."""
