"""Putting lines together: orientation, duplicates, words, tables and reading order.

`evidence` measures a page, `network` predicts how its pieces relate, and `arranging` makes blocks.
Distances are in sizes of the text unless they are said to be pixels.
"""
