"""The rule for the options that trade accuracy against time."""


def check_mode(fast: bool, accurate: bool, prefix: str = "") -> None:
    """Raises a ValueError if both are chosen. In its message, each name has the `prefix`."""
    if fast and accurate:
        raise ValueError(f"choose either {prefix}fast or {prefix}accurate")
