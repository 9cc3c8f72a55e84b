"""The main job: one chip against the ideal ESN."""
