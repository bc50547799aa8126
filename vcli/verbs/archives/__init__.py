"""Verbs for archives, compression, encodings and checksums."""
