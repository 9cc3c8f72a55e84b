"""The parts around the array: column amplifiers and activations, behavioural or the user's own."""
