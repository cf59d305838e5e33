"""Where tags flow, why, and where they probably belong."""
