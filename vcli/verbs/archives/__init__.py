"""Archives, compression, encodings and checksums."""

# Module: the verbs that it declares.
VERBS: dict[str, str] = {}
