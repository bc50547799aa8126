"""Verbs about the shell's surroundings: time, environment, identity, other commands."""
