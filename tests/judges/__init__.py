"""Real databases judge Headwater's answers. No expected value here comes from Headwater."""
