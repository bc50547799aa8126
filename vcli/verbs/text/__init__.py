"""Verbs that filter text."""
