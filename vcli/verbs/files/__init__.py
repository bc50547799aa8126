"""Verbs that work on names, folders and metadata."""

# Module: the verbs that it declares.
VERBS: dict[str, str] = {}
