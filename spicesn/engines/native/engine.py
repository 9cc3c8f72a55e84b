"""The native engine behind the stepping interface."""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np

from spicesn.base.errors import SimulationError, StateRangeError
from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip, ChipState
from spicesn.chip.fluctuations import Fluctuations
from spicesn.engines.circuit import Consumption
from spicesn.engines.native import array, meter, stepping
from spicesn.engines.native.law import law_of
from spicesn.engines.native.packing import Phase, pack, phases
from spicesn.engines.native.slices import measured_slices
from spicesn.engines.native.threads import ThreadChooser
from spicesn.engines.native.wiring import aligned

THREADED_FROM = 4000  # devices; with fewer, waking a second thread costs more than it saves


def failure(status: int, out_of_range: str = "") -> SimulationError:
    if status == array.OUT_OF_RANGE:
        return StateRangeError(out_of_range)
    if status == array.BEYOND_TABLES:
        return SimulationError(
            "The voltage across a cell went beyond those at which the device was measured. Lower the noise and the"
            " offsets, so that states stay near +-1, or use --engine ngspice."
        )
    if status == array.TOO_FAST:
        return SimulationError("A device switches too fast to be integrated. Lower the voltage across it.")
    return SimulationError("The currents in the wires did not converge. Lower the wire resistance or the tile size.")


class NativeEngine:
    """With `probed`, `column_currents` can be read after each step; without, ideal tiles are merged for speed.

    With `acceleration`, devices move that many times faster, so that one step wears them as much as that many would.
    """

    def __init__(self, chip: Chip, start: ChipState, probed: bool = False, acceleration: float = 1.0) -> None:
        law, network, periphery = law_of(chip.device), chip.network, chip.slice.keys
        self._packed = packed = pack(chip, start, law.ohmic, by_tile=probed)
        packed.devices.pace[:] *= acceleration
        self._slices = measured_slices(chip, start, packed.amplifier_places)
        self._period, self._out_of_range = chip.period, law.out_of_range
        droop = float(np.exp(-periphery.hold_droop * chip.period / 2))
        schedule = phases(chip)
        if probed and schedule[-1].level != droop:
            schedule.append(Phase(0, 1, droop, 1))  # a look at the currents as they are at the end of the droop
        blocks = len(packed.columns.lines)
        threaded = blocks > 1 and len(chip.layout) >= THREADED_FROM
        threads = min(numba.get_num_threads(), blocks) if threaded else 1
        width = max(packed.devices.state.shape[1], packed.columns.sign.shape[1])
        self._neurons = stepping.Neurons(
            held=start.held.astype(float),
            summed=start.summed.astype(float),
            drive=np.empty(network.neurons),
            offset=chip.neuron_mismatch.offset[: network.neurons * bool(periphery.neuron_offset)] / chip.read_voltage,
            inputs=start.inputs.astype(float),
            kept=chip.kept_share,
            leak=float(network.leak),
            noise_inside=network.noise_inside_tanh,
        )
        self._bench = stepping.Bench(
            phases=np.array(schedule, dtype=float),
            scratch=aligned((threads, array.SCRATCH_ROWS, width)),
            rows=aligned((threads, network.neurons)),
            currents=np.zeros((len(schedule) * bool(probed or self._slices), packed.columns.current.size)),
            steps=np.array([start.step]),
        )
        self._meter = meter.new_meter(chip, blocks, len(schedule))
        self._fluctuations = Fluctuations(chip, max(start.step - 1, 0))
        if start.step and (earlier := self._fluctuations.take(1).read_noise[0]).size:  # it lasts through the hold phase
            packed.devices.gain[:] *= 1 + earlier[packed.devices.number]
        self._calm = (np.empty((1, 0)),) * 3
        parts = (
            packed.wiring,
            packed.devices,
            packed.columns,
            packed.constants,
            self._neurons,
            self._bench,
            self._meter,
            self._slices,
        )
        # Bound to one signature, because numba would take longer to type these arguments than to run a step.
        signature = tuple(map(numba.typeof, (law.parameters, *parts, *self._calm, *self._calm)))
        self._run: Callable[..., int] = partial(
            stepping.stepper(law.key, threaded).compile(signature), law.parameters, *parts
        )
        if threads > 1:
            self._run = ThreadChooser(self._run)

    def run(self, inputs: Floats, noise: Floats, states: Floats) -> None:
        fluctuations = self._fluctuations.take(len(inputs)) if self._fluctuations.present else self._calm
        assert states.flags.c_contiguous  # the kernel takes that on trust
        inputs, noise = np.ascontiguousarray(inputs, float), np.ascontiguousarray(noise, float)
        if status := self._run(*fluctuations, inputs, noise, states):
            raise failure(status, self._out_of_range)

    @property
    def state(self) -> ChipState:
        """At the instant of the last sample."""
        neurons, devices = self._neurons, self._packed.devices.state.take(self._packed.device_places)
        step = int(self._bench.steps[0])
        slices = (self._slices.amplifier_history.copy(), self._slices.activation_history.copy()) if self._slices else ()
        return ChipState(step, neurons.held.copy(), neurons.summed.copy(), neurons.inputs.copy(), devices, slices)

    def column_currents(self, amplifiers: Ints) -> Floats:
        """(2, amplifier): amps into each, at the end of the last hold phase and at the instant of the last sample."""
        return self._bench.currents[[[0], [-1]], self._packed.amplifier_places[amplifiers]]

    @property
    def consumption(self) -> Consumption:
        joules, seconds, peak_amps = self._meter.totals
        return Consumption(joules / seconds * self._period, peak_amps)
