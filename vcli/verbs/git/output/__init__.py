"""How diffs and commits are written out."""
