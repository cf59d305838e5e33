"""Decides how each statement is read, and parses it."""
