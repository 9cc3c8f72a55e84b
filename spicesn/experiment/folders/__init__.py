"""Folders of results: where they go, and how they are written so that nothing is lost."""
