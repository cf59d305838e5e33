"""The catalog at one revision, as arrays."""
