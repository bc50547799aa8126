"""Runs a syntax tree: expansion, arithmetic, redirection, pipelines and the builtins."""
