"""The model folder, and what each network takes and gives."""
