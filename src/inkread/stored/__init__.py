"""Results that were stored as JSON, and perhaps corrected by a person since."""
