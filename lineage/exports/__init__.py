"""Writes what a reader sees of the catalog as an Open Manta bundle."""
