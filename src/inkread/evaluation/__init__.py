"""Measuring a reader against labelled documents, pages and crops."""
