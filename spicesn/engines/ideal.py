"""The ideal engine: the network's equations and nothing else."""

from functools import partial

import numpy as np

from spicesn.base.types import Floats, Ints
from spicesn.engines.compiling import cached
from spicesn.engines.neurons import add_inputs, update_neurons
from spicesn.esn.network import Network

FEW_VALUES = 4  # as signed two-level weights have


class IdealEngine:
    """Where the weights take few values, each value times each state is worked out once and the rows only add."""

    def __init__(self, network: Network) -> None:
        weights, neurons = network.weights, network.neurons
        levels, level = np.unique(weights.data, return_inverse=True)
        few = len(levels) <= FEW_VALUES
        self.run = partial(
            _run,
            weights.indptr.astype(np.uint32),  # unsigned, so numba does not test for negative indices
            (weights.indices + few * level * neurons).astype(np.uint32),
            weights.data[: 0 if few else None],
            levels if few else np.ones(1),
            np.vstack([network.w_in.T, network.bias]),
            (float(network.leak), float(network.threshold), float(network.switch_ratio)),
            network.noise_inside_tanh,
            np.zeros((2 + FEW_VALUES) * neurons),
        )
        self.run(*np.empty((3, 0, neurons)))  # compile now, off the clock


@partial(cached, fastmath={"contract"})  # a row's sum is faster left in order than vectorised
def _run(
    row_starts: Ints,
    terms: Ints,
    values: Floats,
    levels: Floats,
    input_weights: Floats,
    constants: tuple[float, float, float],
    noise_inside: bool,
    memory: Floats,
    inputs: Floats,
    noise: Floats,
    states: Floats,
) -> None:
    (leak, threshold, switch_ratio), neurons = constants, len(row_starts) - 1
    held, drive, products = memory[:neurons], memory[neurons : 2 * neurons], memory[2 * neurons :]
    for step in range(len(inputs)):
        for number, level in enumerate(levels):
            scaled = products[number * neurons :]
            for j in range(neurons):
                scaled[j] = held[j] * (level * switch_ratio if abs(held[j]) > threshold else level)
        for neuron in range(neurons):
            total = 0.0
            if len(values):
                for k in range(row_starts[neuron], row_starts[neuron + 1]):
                    total += values[k] * products[terms[k]]
            else:
                for k in range(row_starts[neuron], row_starts[neuron + 1]):
                    total += products[terms[k]]
            drive[neuron] = total
        add_inputs(drive, input_weights, inputs[step])
        update_neurons(held, 1 - leak, drive, noise[step], leak, noise_inside, states[step])
