"""What is known, and the one way to change it."""
