"""What each network learns from: batches, targets and losses."""
