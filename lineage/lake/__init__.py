"""Working with a lake: delivered files, and the SQL that loads them."""
