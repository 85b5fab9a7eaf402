"""The parts from which `pages` are drawn."""
