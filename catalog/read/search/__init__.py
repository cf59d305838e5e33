"""Finding entities by the words in their names, paths and properties."""
