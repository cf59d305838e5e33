"""Atlas's type definitions, as Headwater's types, tags and custom attributes."""
