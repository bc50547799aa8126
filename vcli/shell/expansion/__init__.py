"""Turns words into arguments: braces, tildes, parameters, substitutions, splitting and file names."""
