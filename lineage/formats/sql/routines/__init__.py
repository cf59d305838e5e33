"""Reads procedures, functions, triggers and other procedural code."""
