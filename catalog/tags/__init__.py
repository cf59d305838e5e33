"""Tags, where people put them, and where they stop them."""
