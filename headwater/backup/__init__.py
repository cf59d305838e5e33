"""Everything that a Headwater holds, in one zip that opens on either database."""
