"""The neuron's update, compiled."""

from spicesn.base.compiling import inner
from spicesn.base.types import Floats


@inner
def tanh(z: float) -> float:
    """tanh to within 1e-15, without a library call, so that a loop over it vectorises.

    Lambert's continued fraction gives tanh(z / 16) as p / q, and the double-angle formula does the rest.
    """
    y = (20.0 if z > 20 else -20.0 if z < -20 else z) / 16
    s = y * y
    p = y * (34459425 + s * (4729725 + s * (135135 + s * (990 + s))))
    q = 34459425 + s * (16216200 + s * (945945 + s * (13860 + s * 45)))
    for _ in range(4):
        p, q = 2 * p * q, p * p + q * q
    return p / q


@inner
def add_inputs(drive: Floats, input_weights: Floats, inputs: Floats) -> None:
    """`input_weights` is (channel + 1, len(drive) or more), with the bias last."""
    for channel in range(len(input_weights)):
        weights, level = input_weights[channel], inputs[channel] if channel < len(inputs) else 1.0
        for k in range(len(drive)):
            drive[k] += weights[k] * level


@inner
def update_neurons(
    held: Floats, kept: float, drive: Floats, noise: Floats, leak: float, noise_inside: bool, out: Floats
) -> None:
    """Step `held` in place, and copy it to `out`. `kept` is the share of the old state that stays."""
    inside = 1.0 if noise_inside else 0.0
    for k in range(len(held)):
        held[k] = kept * held[k] + leak * tanh(drive[k] + inside * noise[k]) + (1 - inside) * noise[k]
    for k in range(len(held)):
        out[k] = held[k]
