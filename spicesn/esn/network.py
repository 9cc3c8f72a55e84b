"""The fixed weights of the network."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigs

from spicesn.base.errors import InputError
from spicesn.base.randomness import stream
from spicesn.base.types import Floats
from spicesn.design.schema import Reservoir


@dataclass(frozen=True)
class Network:
    """x(n+1) = (1 - leak) x(n) + leak tanh(weights x(n) + w_in u(n+1) + bias) + noise(n)."""

    weights: sparse.csr_array  # (neuron, neuron)
    w_in: Floats  # (neuron, channel)
    bias: Floats  # (neuron,)
    leak: float
    noise_inside_tanh: bool = False

    @property
    def neurons(self) -> int:
        return len(self.bias)


def synapse_count(reservoir: Reservoir) -> int:
    return max(reservoir.neurons, round(reservoir.density * reservoir.neurons**2))


def draw_network(reservoir: Reservoir, seed: int, channels: int = 1) -> Network:
    weights = _draw_weights(reservoir, seed)
    radius = spectral_radius(weights)
    if radius < 1e-3 * abs(weights).max():
        raise InputError(
            "The weights drawn have no eigenvalue but zero, so reservoir.spectral_radius cannot be reached."
            " Raise reservoir.density or change seed."
        )
    return Network(
        weights=weights * (reservoir.spectral_radius / radius),
        w_in=reservoir.input_scale * stream("input weights", seed).uniform(-1, 1, (reservoir.neurons, channels)),
        bias=reservoir.bias * stream("bias", seed).uniform(-1, 1, reservoir.neurons),
        leak=reservoir.leak,
        noise_inside_tanh=reservoir.noise_at == "activation",
    )


def _draw_weights(reservoir: Reservoir, seed: int) -> sparse.csr_array:
    neurons, count = reservoir.neurons, synapse_count(reservoir)
    # Fan-ins differ by at most one, so every column amplifier sees a like load.
    row_starts = np.arange(neurons + 1) * count // neurons
    pattern = stream("pattern", seed)
    columns = np.concatenate([np.sort(pattern.choice(neurons, fan_in, False)) for fan_in in np.diff(row_starts)])
    sizes = stream("weights", seed).choice(reservoir.levels, count)
    signs = stream("signs", seed).choice([-1.0, 1.0], count) if reservoir.signed else 1.0
    return sparse.csr_array((signs * sizes, columns, row_starts), shape=(neurons, neurons))


def spectral_radius(weights: sparse.csr_array) -> float:
    neurons = weights.shape[0]
    if neurons <= 300:
        return float(abs(np.linalg.eigvals(weights.toarray())).max())
    # Eigenvalues crowd the rim of a disc. Asked for one alone, ARPACK often returns a runner-up.
    start = np.cos(np.arange(neurons))
    return float(abs(eigs(weights, k=8, ncv=64, v0=start, tol=1e-10, return_eigenvectors=False)).max())
