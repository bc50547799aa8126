"""find: its expression is parsed into nested closures, which are tried on each entry of a walk."""
