"""Sources, revisions and the write path."""
