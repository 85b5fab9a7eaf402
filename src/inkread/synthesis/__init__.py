"""Labelled lines and pages from fonts and text.

Every result depends only on the arguments and on the generators that `chance.seed_all` seeds.
"""
