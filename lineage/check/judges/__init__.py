"""A module for each kind of thing that a migration changes.

A judge is called before its change is replayed, and notes what depends on it in a `Finding`.
"""
