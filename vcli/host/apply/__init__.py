"""Writes changes to the host, whole or not at all. It is the only code that changes a mounted folder."""


class ApplyError(Exception):
    """The changes could not be written. The message says why, and whether any were."""
