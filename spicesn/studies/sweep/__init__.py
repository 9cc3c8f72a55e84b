"""A design over the values of its keys."""
