"""The jobs that spicesn does. Each has a folder, with its result and its page."""
