"""Verbs about the shell's surroundings: time, environment, identity, other commands."""

# Module: the verbs that it declares.
VERBS: dict[str, str] = {}
