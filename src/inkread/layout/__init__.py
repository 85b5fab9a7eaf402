"""Putting lines together: orientation, duplicates, words and reading order."""
