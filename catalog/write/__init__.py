"""Changes the catalog. `commit.commit` is the entry point: a Batch in, at most one revision out.

`plan` works out what a batch would change: `identity` says which stored entity each of its rows
is, and `difference` compares its claims and edges with the stored ones. `revision` writes the
plan. `merge` and `undo` make plans of their own, and edits by hand make small batches.
"""
