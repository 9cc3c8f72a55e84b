"""A `Chip` as SPICE text that an analog designer can read."""
