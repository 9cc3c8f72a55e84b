"""The ideal engine: the network's equations and nothing else."""

from functools import partial

import numba
import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.engines.neurons import add_inputs, update_neurons
from spicesn.esn.network import Network


class IdealEngine:
    def __init__(self, network: Network) -> None:
        weights = network.weights
        self.run = partial(
            _run,
            weights.indptr.astype(np.uint32),  # unsigned, so numba does not test for negative indices
            weights.indices.astype(np.uint16),
            weights.data,
            np.vstack([network.w_in.T, network.bias]),
            float(network.leak),
            network.noise_inside_tanh,
            float(network.threshold),
            float(network.switch_ratio),
            np.zeros((3, network.neurons)),
        )
        self.run(*np.empty((3, 0, 0)))  # compile now, off the clock


@numba.njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _run(
    row_starts: Ints,
    columns: Ints,
    values: Floats,
    input_weights: Floats,
    leak: float,
    noise_inside: bool,
    threshold: float,
    switch_ratio: float,
    memory: Floats,
    inputs: Floats,
    noise: Floats,
    states: Floats,
) -> None:
    held, drive, rows = memory[0], memory[1], memory[0 if switch_ratio == 1 else 2]
    for step in range(len(inputs)):
        if switch_ratio != 1:
            for j in range(len(held)):
                rows[j] = held[j] * (switch_ratio if abs(held[j]) > threshold else 1.0)
        for neuron in range(len(held)):
            total = 0.0
            for k in range(row_starts[neuron], row_starts[neuron + 1]):
                total += values[k] * rows[columns[k]]
            drive[neuron] = total
        add_inputs(drive, input_weights, inputs[step])
        update_neurons(held, 1 - leak, drive, noise[step], leak, noise_inside, states[step])
