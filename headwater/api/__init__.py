"""HTTP routes for programs."""
