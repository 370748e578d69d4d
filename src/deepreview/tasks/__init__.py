"""Which rules apply to which files: matching, ids and splitting."""
