"""Changes the catalog. `commit.commit` is the entry point: a Batch in, at most one revision out."""
