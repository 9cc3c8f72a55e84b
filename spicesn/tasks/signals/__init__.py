"""Where a task's samples come from: chaotic systems, and files."""
