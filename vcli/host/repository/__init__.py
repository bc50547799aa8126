"""The read-only door to a host's repository. Nothing that the mount hides, or that lies outside it, comes through."""
