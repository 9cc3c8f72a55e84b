"""The share of dies that work, and for how long."""
