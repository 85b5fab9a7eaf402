"""The model folder, the table of designs, and the inputs and outputs of each network."""
