"""Bringing files into the catalog."""
