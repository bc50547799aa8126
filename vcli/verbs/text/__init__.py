"""Verbs that filter text."""

# Module: the verbs that it declares.
VERBS: dict[str, str] = {}
