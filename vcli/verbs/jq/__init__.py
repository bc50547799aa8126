"""jq 1.8: the text of a program is parsed to a tree, and the tree compiled to closures over Python's JSON values."""
