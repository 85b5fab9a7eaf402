"""Reading lines: crops in, transcripts out."""
