"""The verbs with which models edit files: apply_patch and replace."""
