"""Speed beside peers, in one run. docs/speed.md has the method and the figures."""
