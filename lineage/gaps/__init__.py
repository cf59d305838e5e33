"""How every answer tells of its gaps: `serializers` in JSON, and `summary` in words."""
