"""The time and memory that a run will take, and the limits past which it is refused.

The constants were fitted on one core of the benchmarks' machine, and are good to a factor of about three.
"""

from typing import NamedTuple

from spicesn.base.errors import InputError
from spicesn.base.units import duration
from spicesn.design import Design
from spicesn.esn.network import synapse_count
from spicesn.experiment.backends import backend_of

MAX_DEVICES = 5_000_000
MAX_RUN_STEPS = 5_000_000
MAX_FEATURES = 20_000
MAX_BYTES = 16e9


class Cost(NamedTuple):
    seconds: float
    bytes: float

    def __str__(self) -> str:
        memory = f"{self.bytes / 1e9:.1f} GB" if self.bytes >= 1e9 else f"{round(self.bytes / 1e6, -1):.0f} MB"
        return f"about {duration(self.seconds)} and {memory}"


def device_count(design: Design) -> int:
    if design.array.unused != "empty":
        return 2 * design.reservoir.neurons**2
    return synapse_count(design.reservoir) * (2 if design.array.mapping == "pair" else 1)


def estimate(design: Design, klu: bool = False) -> Cost:
    """Raises an `InputError`, with the way forward, for a design past a limit."""
    signal, readout, neurons, devices = design.signal, design.readout, design.reservoir.neurons, device_count(design)
    kept, steps = signal.training_end, signal.run_steps
    features = readout.taps * min(neurons, readout.rank or neurons)
    outputs = signal.delays if signal.source.strip().lower() == "memory" else signal.channels
    projecting = neurons * (features < readout.taps * neurons)
    memory = 4e8 + 8 * (3 * kept * neurons + 3 * (features + outputs) ** 2 + 4 * projecting**2 + 12 * steps * outputs)
    memory += devices * backend_of(design).bytes_a_device
    memory += 16 * neurons**2 / design.array.tile if design.periphery.amplifier_offset else 0
    limits = (
        (
            devices,
            MAX_DEVICES,
            "devices",
            'Lower reservoir.neurons or reservoir.density, or set array.unused = "empty".',
        ),
        (steps, MAX_RUN_STEPS, "steps", "Lower signal.train_steps, signal.forecasts or signal.forecast_steps."),
        (features, MAX_FEATURES, "weights in W_out", "Lower readout.taps, or set readout.rank."),
        (memory / 1e6, MAX_BYTES / 1e6, "MB of memory", "Lower signal.train_steps, readout.taps or reservoir.neurons."),
    )
    for size, limit, what, remedy in limits:
        if size > limit:
            raise InputError(f"This design needs {size:,.0f} {what}, over the limit of {limit:,.0f}. {remedy}")
    training = 3 * (2 * kept * (features**2 + projecting**2) + 10 * projecting**3) / 6e10
    seconds = 5 + training * (5 if readout.ridge == "auto" else 1) + 3 * steps * 4e-10 * synapse_count(design.reservoir)
    return Cost(seconds + backend_of(design).seconds(design, devices, klu), memory)
