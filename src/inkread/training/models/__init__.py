"""Network definitions, free of training code. All take RGB images in 0..255."""
