"""Types and functions that every layer shares: results, errors, geometry and images."""
