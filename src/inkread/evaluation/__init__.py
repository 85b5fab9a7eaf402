"""Measuring a reader against labelled pages and crops."""
