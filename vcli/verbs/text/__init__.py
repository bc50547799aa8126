"""Verbs that filter text."""

# Module: the verbs that it declares.
VERBS = {
    "cat": "cat tee",
    "cut": "cut",
    "head_tail": "head tail",
    "seq": "seq yes",
    "sort": "sort",
    "tr": "tr upper lower",
    "uniq": "uniq",
    "wc": "wc",
}
