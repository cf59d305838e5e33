"""The callback by which long work tells a progress bar or a job row how far it has come."""

from collections.abc import Callable

# The stage in words, and the share of the whole work that is done, from 0 to 1.
Progress = Callable[[str, float], None]

# Before this share, a callback may stop the work by raising, and nothing is changed.
COMMITTED = 0.9


def silent(stage: str, done: float) -> None:
    """A `Progress` that does nothing."""
