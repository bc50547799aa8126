"""The errors that are reported in a sentence, with no traceback."""


class Failure(Exception):
    """Ends a verb: `name: message` goes to stderr, and `status` is its exit status."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class SetupError(ValueError):
    """A setting, a mount, a saved state or a container cannot be used. The message says why."""
