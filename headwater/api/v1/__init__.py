"""Headwater's own REST API."""
