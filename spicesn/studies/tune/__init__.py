"""A search for the best network."""
