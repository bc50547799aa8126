"""The one kind of error that the command line reports in a sentence, with no traceback."""


class SetupError(ValueError):
    """A setting, a mount, a saved state or a container cannot be used. The message says why."""
