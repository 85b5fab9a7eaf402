"""The errors that input can cause. Each message is one line, with its subject and the cause."""


class InkreadError(Exception):
    """The base of all errors that inkread raises on purpose."""


class InputError(InkreadError):
    """An image, PDF, array, result or label file cannot be read."""

    @classmethod
    def of(cls, error: OSError, path: object) -> "InputError":
        """The error for a file that the operating system cannot open or read."""
        return cls(f"{path}: {error.strerror or error}")


class OutputError(InkreadError):
    """A result cannot be written."""


class TrainingError(InkreadError):
    """Training cannot start or continue with these settings."""


class ModelError(InkreadError):
    """A model folder or checkpoint cannot be used, or the device cannot run it."""
