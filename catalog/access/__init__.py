"""People, tokens, grants and the permission gate."""
