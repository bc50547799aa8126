"""Verbs that compare files, and apply the differences."""
