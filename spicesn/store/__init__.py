"""Run folders, read and written."""
