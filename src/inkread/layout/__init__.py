"""Putting lines together: orientation, duplicates, words, tables and reading order.

Distances are in sizes of the text unless they are said to be pixels.
"""
