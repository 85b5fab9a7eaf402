"""Writers: a document in, the bytes of a file out."""
