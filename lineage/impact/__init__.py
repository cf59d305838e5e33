"""What an entity feeds, and what feeds it."""
