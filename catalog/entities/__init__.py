"""The tree of entities: storing, naming and describing them."""
