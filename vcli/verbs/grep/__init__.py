"""grep and rg: two sets of flags over one search."""
