"""The echo state network, whatever computes its states: weights, stepping, readout, forecasts and scores."""
