"""Models and variation, fitted to measurements."""
