"""Edges between entities."""
