"""Verbs that work on names, folders and metadata."""
