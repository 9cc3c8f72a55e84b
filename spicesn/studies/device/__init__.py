"""A device alone: trace it, check it, fit it."""
