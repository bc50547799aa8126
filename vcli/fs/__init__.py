"""The virtual filesystem: a dict from paths to nodes."""
