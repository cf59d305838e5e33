"""Cuts scripts into statements as their clients would, with their includes and variables."""
