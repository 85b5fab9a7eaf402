"""Every failure that input can cause. Each message is one line that names its subject and cause."""


class InkreadError(Exception):
    """The base of all errors that inkread raises on purpose."""


class InputError(InkreadError):
    """An image, PDF, array, result or label file cannot be read."""

    @classmethod
    def of(cls, error: OSError, path: object) -> "InputError":
        """For a file that the system refuses."""
        return cls(f"{path}: {error.strerror or error}")


class OutputError(InkreadError):
    """A result cannot be written."""


class TrainingError(InkreadError):
    """Training cannot start or go on with these settings."""


class ModelError(InkreadError):
    """A model folder or checkpoint cannot be used, or the device cannot run it."""
