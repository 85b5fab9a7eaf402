"""Text recognition: reads the crop of each line into a transcript."""
