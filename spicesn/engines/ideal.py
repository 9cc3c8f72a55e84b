"""The ideal engine: the network's equations and nothing else."""

from functools import partial

import numpy as np

from spicesn.base.compiling import cached
from spicesn.base.types import Floats, Ints
from spicesn.engines.neurons import add_inputs, update_neurons
from spicesn.esn.network import Network

FEW_VALUES = 4  # as signed two-level weights have


class IdealEngine:
    """Where the weights take few values, each value times each state is worked out once and the rows only add."""

    def __init__(self, network: Network) -> None:
        weights, neurons = network.weights, network.neurons
        levels, level = np.unique(weights.data, return_inverse=True)
        few, fan_ins = len(levels) <= FEW_VALUES, np.diff(weights.indptr)
        # Rows are summed four at a time, and padded with a term that stays zero.
        present = np.arange(fan_ins.max()) < np.append(fan_ins, [0] * (-neurons % 4))[:, None]
        terms, values = np.full(present.shape, FEW_VALUES * neurons, np.uint32), np.zeros(present.shape)
        terms[present], values[present] = weights.indices + few * level * neurons, weights.data
        self.run = partial(
            _run,
            _by_fours(terms),
            _by_fours(values)[: 0 if few else None],
            levels if few else np.ones(1),
            np.vstack([network.w_in.T, network.bias]),
            (float(network.leak), float(network.threshold), float(network.switch_ratio)),
            network.noise_inside_tanh,
            np.zeros((2 + FEW_VALUES) * neurons + 4),
        )
        self.run(*np.empty((3, 0, neurons)))  # compile now, off the clock


def _by_fours(rows: np.ndarray) -> np.ndarray:
    """(group, term, 4)."""
    return rows.reshape(-1, 4, rows.shape[1]).transpose(0, 2, 1).copy()


@partial(cached, _nrt=False, fastmath={"contract"})  # the sums are faster left in order than vectorised
def _run(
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
    (leak, threshold, switch_ratio), neurons = constants, input_weights.shape[1]
    held, sums, products = memory[:neurons], memory[neurons : 2 * neurons + 3], memory[2 * neurons + 3 :]
    drive = sums[:neurons]
    for step in range(len(inputs)):
        for number, level in enumerate(levels):
            scaled = products[number * neurons :]
            for j in range(neurons):
                scaled[j] = held[j] * (level * switch_ratio if abs(held[j]) > threshold else level)
        for group in range(len(terms)):
            a = b = c = d = 0.0
            for k in range(terms.shape[1]):
                term = terms[group, k]
                p, q, r, s = products[term[0]], products[term[1]], products[term[2]], products[term[3]]
                if len(values):
                    value = values[group, k]
                    p, q, r, s = p * value[0], q * value[1], r * value[2], s * value[3]
                a, b, c, d = a + p, b + q, c + r, d + s
            sums[4 * group], sums[4 * group + 1], sums[4 * group + 2], sums[4 * group + 3] = a, b, c, d
        add_inputs(drive, input_weights, inputs[step])
        update_neurons(held, 1 - leak, drive, noise[step], leak, noise_inside, states[step])
