"""The data, augmentation and validation that the designs share."""
