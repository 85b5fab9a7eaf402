"""The layout network's input, and running it."""
