"""DataWorks' metadata and lineage API, version 2024-05-18.

`dispatch` lists the actions. Each takes a `Call` and returns JSON.
"""
