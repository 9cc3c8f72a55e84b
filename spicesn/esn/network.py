"""The fixed weights of the network."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import ArpackError, aslinearoperator, eigs

from spicesn.base.errors import InputError
from spicesn.base.randomness import stream
from spicesn.base.threads import one_blas_thread
from spicesn.base.types import Floats
from spicesn.esn.keys import Reservoir


@dataclass(frozen=True)
class Network:
    """x(n+1) = (1 - leak) x(n) + leak tanh(weights x(n) + w_in u(n+1) + bias) + noise(n)."""

    weights: sparse.csr_array  # (neuron, neuron)
    w_in: Floats  # (neuron, channel)
    bias: Floats  # (neuron,)
    leak: float
    noise: float = 0.0  # its standard deviation
    noise_inside_tanh: bool = False
    threshold: float = np.inf  # while |x_j| is above it, column j of the weights is multiplied by `switch_ratio`
    switch_ratio: float = 1.0

    @property
    def neurons(self) -> int:
        return len(self.bias)


def synapse_count(reservoir: Reservoir) -> int:
    return max(reservoir.neurons, round(reservoir.density * reservoir.neurons**2))


def draw_network(reservoir: Reservoir, seed: int, channels: int = 1) -> Network:
    weights, switching = _scaled_weights(reservoir, seed), reservoir.weights == "switching"
    if switching:  # scaled at the mean of the two levels, as two-level weights are; stored at the first
        weights = weights * (reservoir.levels[0] / np.mean(reservoir.levels))
    w_in = stream("input weights", seed).uniform(-1, 1, (reservoir.neurons, channels))
    return Network(
        weights=weights,
        w_in=reservoir.input_scale * (np.sign(w_in) if reservoir.input_weights == "binary" else w_in),
        bias=reservoir.bias * stream("bias", seed).uniform(-1, 1, reservoir.neurons),
        leak=reservoir.leak,
        noise=reservoir.noise,
        noise_inside_tanh=reservoir.noise_at == "activation",
        threshold=reservoir.threshold if switching else np.inf,
        switch_ratio=reservoir.levels[1] / reservoir.levels[0] if switching else 1.0,
    )


def _scaled_weights(reservoir: Reservoir, seed: int) -> sparse.csr_array:
    levels = (float(np.mean(reservoir.levels)),) if reservoir.weights == "switching" else reservoir.levels
    shape = (reservoir.neurons, synapse_count(reservoir), reservoir.signed, reservoir.self_loops)
    weights, radius = _draw_weights(*shape, () if reservoir.weights == "uniform" else levels, seed)
    if reservoir.spectral_radius == "unscaled":
        return weights.copy()
    if radius < 1e-3 * abs(weights).max():
        raise InputError(
            "The weights drawn have no eigenvalue but zero, so reservoir.spectral_radius cannot be reached."
            " Raise reservoir.density or change seed."
        )
    return weights * (reservoir.spectral_radius / radius)


@lru_cache(maxsize=16)  # a study tries many settings on a few seeds, and the radius is the slow part
def _draw_weights(
    neurons: int, count: int, signed: bool, self_loops: bool, levels: tuple[float, ...], seed: int
) -> tuple[sparse.csr_array, float]:
    # Fan-ins differ by at most one, so every column amplifier sees a like load.
    row_starts = np.arange(neurons + 1) * count // neurons
    pattern, rows = stream("pattern", seed), []
    for neuron, fan_in in enumerate(np.diff(row_starts)):
        row = pattern.choice(neurons, fan_in, replace=False)
        if self_loops and neuron not in row:
            row[0] = neuron
        rows.append(np.sort(row))
    columns, sizes = np.concatenate(rows), stream("weights", seed)
    values = sizes.choice(levels, count) if levels else 1 - sizes.random(count)
    if signed:
        values *= stream("signs", seed).choice([-1.0, 1.0], count)
    if self_loops:
        values[columns == np.repeat(np.arange(neurons), np.diff(row_starts))] = max(levels, default=1.0)
    weights = sparse.csr_array((values, columns, row_starts), shape=(neurons, neurons))
    return weights, spectral_radius(weights)


@one_blas_thread()
def spectral_radius(weights: sparse.csr_array) -> float:
    neurons = weights.shape[0]
    if neurons <= 300:
        return float(abs(np.linalg.eigvals(weights.toarray())).max())
    parts, part = connected_components(weights, connection="strong")
    if parts > 1:  # the eigenvalues are those of the parts. Chains of lone neurons would mislead ARPACK
        large = (np.flatnonzero(part == label) for label in np.flatnonzero(np.bincount(part) > 1))
        lone = abs(weights.diagonal()[np.bincount(part)[part] == 1]).max(initial=0)
        return max([float(lone), *(spectral_radius(weights[members][:, members]) for members in large)])
    # Eigenvalues crowd the rim of a disc. Asked for one alone, ARPACK often returns a runner-up.
    # A power of the matrix spreads the rim out. Weights of one sign have an outlier, which is found at once.
    wanted, power = (1, 1) if weights.data.min() > 0 else (6, 8)
    operator, start = aslinearoperator(weights / abs(weights).max()) ** power, 2 + np.cos(np.arange(neurons))
    try:
        largest = abs(eigs(operator, wanted, ncv=40, v0=start, tol=1e-11, maxiter=300, return_eigenvectors=False)).max()
    except ArpackError:
        raise InputError("The spectral radius of these weights cannot be found. Raise reservoir.density.") from None
    return float(abs(weights).max() * largest ** (1 / power))
