"""yq: mikefarah's spelling, translated for the jq of `vcli.verbs.jq`, over YAML and other formats."""
