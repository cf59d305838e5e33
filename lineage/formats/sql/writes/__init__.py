"""Replays the statements that put rows into tables, change them or take them out."""
