"""A device alone, as on a bench: trace it, check it, fit it."""
