"""Renders labelled lines and pages from fonts and text.

Output depends only on the arguments and on the generators that `random_values.seed_all` seeds.
"""
