"""Speed and memory, each beside a baseline in the same run. docs/performance.md has the method."""
