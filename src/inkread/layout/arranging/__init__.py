"""From what the network predicts to blocks, tables and their order."""
