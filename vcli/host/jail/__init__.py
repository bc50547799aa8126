"""Real programs over the virtual files: a scratch copy of those, and a jail to run in with that copy as its disk."""
