"""Writers. Each takes results a page at a time, so a long document is never held whole."""
