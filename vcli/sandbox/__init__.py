"""The Shell that users hold, and what it is given: mounts, programs, undo, saved state, the single tool."""
