"""Entity types: their tree, their roles, and the attributes that types and tags define."""
