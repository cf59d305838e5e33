"""Replays the statements that make, alter and drop tables, views and constraints."""
