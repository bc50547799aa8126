"""awk, as gawk 5.2 behaves. Text goes through lexer, parser and resolver to a tree, and from there to closures."""
