"""The errors that input can cause. Each message is one line, with its subject and the cause."""

from typing import Literal, Self

# The service sends these to its clients, so they never change. docs/service.md describes them.
type ErrorCode = Literal[
    "busy",
    "crashed",
    "damaged",
    "empty",
    "needs_font",
    "needs_heic",
    "needs_password",
    "needs_source",
    "no_such_page",
    "out_of_memory",
    "overlay_too_large",
    "server_fault",
    "signed",
    "timeout",
    "too_large",
    "unknown_characters",
    "unknown_encryption",
    "unknown_format",
    "wrong_password",
]


class InkreadError(Exception):
    """The base of all errors that inkread raises on purpose.

    A `code` names the cause for programs, and `values` are the numbers and names in the message.
    A `remedy` ends the message. It is kept apart if each interface has its own words for it.
    """

    def __init__(
        self, cause: str = "", code: ErrorCode | None = None, remedy: str = "", **values: str | int
    ) -> None:
        super().__init__(f"{cause}; {remedy}" if remedy else cause)
        self.cause, self.code, self.remedy, self.values = cause, code, remedy, values

    def about(self, subject: object, **values: str | int) -> Self:
        """The same error, with the file or page that it concerns in front."""
        cause = f"{subject}: {self.cause}"
        return type(self)(cause, self.code, self.remedy, **self.values | values)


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
