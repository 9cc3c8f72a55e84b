"""Whole clock periods of the native engine, compiled once for each device law."""

from functools import cache
from typing import Any, NamedTuple

import numba

from spicesn.base.compiling import inner
from spicesn.base.types import Floats, Ints
from spicesn.engines.native.array import OK, Block, run_phase
from spicesn.engines.native.law import compile_for
from spicesn.engines.native.meter import STATUS, Meter, add_half_period
from spicesn.engines.native.packing import LAG, SAMPLING, TOLERANCE, Columns, Constants, Devices
from spicesn.engines.native.slices import Slices, activate
from spicesn.engines.native.wiring import Wiring
from spicesn.engines.neurons import update_neurons


class Neurons(NamedTuple):
    held: Floats
    summed: Floats
    drive: Floats
    offset: Floats  # at each activation; empty if none has one
    inputs: Floats  # of the period before
    kept: float
    leak: float
    noise_inside: bool


class Bench(NamedTuple):
    phases: Floats  # (phase, field of `Phase`)
    scratch: Floats  # (thread, row, cell)
    rows: Floats  # (thread, neuron): its own copy of the held states
    currents: Floats  # (phase, block x line): into each amplifier; with no phases if nothing reads them
    steps: Ints  # (1,): since power-on


@inner
def _run_blocks(
    key: int,
    thread: int,
    parameters: tuple[float, ...],
    wiring: Wiring,
    devices: Devices,
    columns: Columns,
    constants: Constants,
    neurons: Neurons,
    bench: Bench,
    meter: Meter,
    inputs: Floats,
    read_noise: Floats,
) -> None:
    """One thread's blocks through one period. Blocks share nothing, so the number of threads changes no result."""
    threads, blocks, scratch = len(bench.scratch), len(columns.lines), bench.scratch[thread]
    held = bench.rows[thread]
    for k in range(len(neurons.held)):  # another core wrote these, and they come over fastest in order
        held[k] = neurons.held[k]
    first_phase = 1 if len(bench.phases) > 1 and bench.steps[0] == 0 else 0  # power-on skips a hold phase
    for index in range(thread * blocks // threads, (thread + 1) * blocks // threads):
        summed = neurons.summed[columns.neuron_range[index, 0] : columns.neuron_range[index, 1]]
        hold = meter.readings[index, 0]
        for number in range(first_phase, len(bench.phases)):
            phase, reading = bench.phases[number], meter.readings[index, number]
            if phase[SAMPLING] and len(read_noise):
                gain, rest_gain, device = devices.gain[index], devices.rest_gain[index], devices.number[index]
                for k in range(len(gain)):
                    gain[k] = rest_gain[k] * (1 + read_noise[device[k]])
            for k in range(len(summed)):
                summed[k] *= phase[LAG]
            present = inputs if phase[SAMPLING] else neurons.inputs
            warm = number > first_phase
            block = Block(
                index, parameters, wiring, devices, columns, constants, scratch, phase[TOLERANCE], reading, hold
            )
            reading[STATUS] = run_phase(key, block, phase, held, present, warm, neurons.summed)
            if len(bench.currents):
                for k in range(columns.lines[index]):
                    bench.currents[number, index * columns.current.shape[1] + k] = columns.current[index, k]


@inner
def _meter_period(neurons: Neurons, bench: Bench, meter: Meter, inputs: Floats) -> int:
    for number in range(len(bench.phases)):
        for reading in meter.readings[:, number]:
            if reading[STATUS] != OK:
                return int(reading[STATUS])
    if bench.steps[0]:  # power-on skips a hold phase
        add_half_period(meter, 0, neurons.inputs)
    add_half_period(meter, min(1, len(bench.phases) - 1), inputs)  # one phase may stand for both halves
    return OK


@inner
def _update_behavioural(neurons: Neurons, noise: Floats, at_tanh: Floats, state: Floats) -> None:
    drive = neurons.summed
    for added in (neurons.offset, at_tanh):
        for k in range(len(added)):
            neurons.drive[k] = drive[k] + added[k]
        drive = neurons.drive if len(added) else drive
    update_neurons(neurons.held, neurons.kept, drive, noise, neurons.leak, neurons.noise_inside, state)


@inner
def _update_measured(
    slices: Slices, neurons: Neurons, bench: Bench, noise: Floats, at_tanh: Floats, state: Floats
) -> None:
    drive, inside = neurons.drive, 1.0 if neurons.noise_inside else 0.0
    for phase in range(0 if bench.steps[0] else 1, 2):  # power-on skips a hold phase
        for k in range(len(drive)):
            drive[k] = neurons.offset[k] if len(neurons.offset) else 0.0
            drive[k] += phase * (inside * noise[k] + (at_tanh[k] if len(at_tanh) else 0.0))
        activate(slices, bench.currents[phase], neurons.summed, drive)
    for k in range(len(drive)):
        neurons.held[k] = neurons.kept * neurons.held[k] + neurons.leak * drive[k] + (1 - inside) * noise[k]
        state[k] = neurons.held[k]


@inner
def _hold(neurons: Neurons, bench: Bench, inputs: Floats, on_hold: Floats, state: Floats) -> None:
    for k in range(len(on_hold)):
        state[k] = neurons.held[k] = state[k] + on_hold[k]
    for k in range(len(inputs)):
        neurons.inputs[k] = inputs[k]
    bench.steps[0] += 1


@cache
def stepper(key: int, threaded: bool) -> Any:
    """The compiled loop over periods. It returns `OK`, or the first failure.

    The two variants round differently, so a chip's size alone must choose between them.
    """

    def run(
        parameters: tuple[float, ...],
        wiring: Wiring,
        devices: Devices,
        columns: Columns,
        constants: Constants,
        neurons: Neurons,
        bench: Bench,
        meter: Meter,
        slices: Slices | None,
        at_tanh: Floats,
        on_hold: Floats,
        read_noise: Floats,
        inputs: Floats,
        noise: Floats,
        states: Floats,
    ) -> int:
        for step in range(len(inputs)):
            row = step % len(read_noise)  # a chip without fluctuations passes one empty row
            now, reads = inputs[step], read_noise[row]
            for thread in numba.prange(len(bench.scratch)):
                own = numba.int64(thread)
                _run_blocks(
                    key, own, parameters, wiring, devices, columns, constants, neurons, bench, meter, now, reads
                )
            status = _meter_period(neurons, bench, meter, now)
            if status != OK:
                return status
            if slices is None:
                _update_behavioural(neurons, noise[step], at_tanh[row], states[step])
            else:
                _update_measured(slices, neurons, bench, noise[step], at_tanh[row], states[step])
            _hold(neurons, bench, now, on_hold[row], states[step])
        return OK

    run.__qualname__ += "_threaded" * threaded
    return compile_for(key, run, parallel=threaded, _nrt=False)  # reference counts would cost 2 us a call
