"""A data lake's metadata. Settings are attributes of three built-in types, named as in Sidra."""
