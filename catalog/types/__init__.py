"""Entity types and their roles."""
