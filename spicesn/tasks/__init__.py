"""What a reservoir is asked to do: each task with its protocol and its scores, and the signals."""
