"""What each non-ideality costs."""
