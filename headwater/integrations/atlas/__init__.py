"""Apache Atlas's v2 REST routes."""
