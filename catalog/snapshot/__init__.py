"""The catalog at one revision, as arrays.

`loader.load_snapshot` is the entry point: a moment in, a `Snapshot` out. `delta` reads the valid
rows, `state` applies the catalog's rules to them, and `cache` keeps the result.
"""
