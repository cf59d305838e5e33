"""What people say by hand. It is one more source, which outranks the others."""
