"""Connects the closure engine to a snapshot: its graph, single hops, and term mappings."""
