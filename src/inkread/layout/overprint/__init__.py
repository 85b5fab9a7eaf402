"""Ink that lies over a page's text, or shows through from its back, and is no part of it.

The detector follows such ink out of a line, or misses the line beneath. So it runs again on a copy
without that ink. Distances are in text heights.
"""
