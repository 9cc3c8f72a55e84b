"""What a run keeps in arrays.npz."""

import numpy as np

from spicesn.chip import Chip
from spicesn.engines.native.static import StaticArray
from spicesn.experiment.backends import CircuitRun
from spicesn.experiment.protocol import Experiment, Outcome
from spicesn.tasks.task import Forecasts

STORED_STEPS = 1000


def network_arrays(
    experiment: Experiment, ideal: Outcome, circuit: CircuitRun, rounds: dict[str, Forecasts]
) -> dict[str, np.ndarray]:
    network, outcome = experiment.network, circuit.outcome
    weights, stored = network.weights.tocoo(), min(STORED_STEPS, len(ideal.states))
    by_channel = {
        "w_in": network.w_in,
        "inputs": experiment.task.inputs[:stored],
        "applied_inputs": circuit.recorder.inputs,
        "truth": experiment.task.truth,
        **{f"{name}_forecasts": forecasts.outputs for name, forecasts in rounds.items()},
    }
    return {
        "w_row": weights.row,
        "w_col": weights.col,
        "w_value": weights.data,
        "bias": network.bias,
        **{name: values[..., 0] if values.shape[-1] == 1 else values for name, values in by_channel.items()},
        "ideal_states": ideal.states[:stored].copy(),
        "circuit_states": outcome.states[:stored].copy(),
        "state_error": np.array([abs(a - b).max() for a, b in zip(outcome.states, ideal.states, strict=True)]),
        "ideal_w_out": ideal.readout.weights,
        "circuit_w_out": outcome.readout.weights,
    }


def device_arrays(chip: Chip, circuit: CircuitRun) -> dict[str, np.ndarray]:
    layout, start, end = chip.layout, chip.conductance(chip.cells.states), circuit.recorder.state.devices
    loss = np.zeros(len(layout))
    if layout.has_wires or chip.slice.keys.driver_resistance:
        ohms = 1 / np.maximum(start, 1e-30) + chip.cells.series
        array = StaticArray(layout, ohms, chip.slice.keys.driver_resistance)
        loss = 1 - ohms * array.currents(np.ones((1, layout.shape[0])), np.arange(len(layout)), len(layout))[0]
    return {
        "device_row": layout.row,
        "device_column": layout.column,
        "target_conductance": chip.cells.target,
        "programmed_conductance": chip.cells.level,
        "start_conductance": start,
        "end_conductance": chip.conductance(end),
        "end_device_states": end,
        "wire_loss": loss,
        "pulses": chip.cells.pulses,
        "programming_failed": chip.cells.failed,
    }
