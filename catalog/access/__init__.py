"""Users, groups, tokens, signing in and the audit log. `catalog.read.gate` applies grants."""
