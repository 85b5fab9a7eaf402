"""The building blocks of synthetic pages."""
