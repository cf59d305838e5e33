"""What will fail without an entity. Impact and the check both ask here, so that they agree."""
