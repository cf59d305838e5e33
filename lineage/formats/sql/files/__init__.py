"""Chooses the scripts among the files of an import, and tells their dialect and their tool."""
