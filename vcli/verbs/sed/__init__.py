"""sed: `parser` reads a script, `program` turns it into closures, and `run` feeds them the input."""
