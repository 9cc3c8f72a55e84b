"""Whole clock periods of the native engine, compiled once for each device law."""

from functools import cache
from typing import Any, NamedTuple

import numba

from spicesn.base.types import Floats, Ints
from spicesn.engines.compiling import inner
from spicesn.engines.native.array import OK, Block, run_phase
from spicesn.engines.native.law import compile_for
from spicesn.engines.native.meter import STATUS, Meter, add_half_period
from spicesn.engines.native.packing import Columns, Constants, Devices
from spicesn.engines.native.wiring import Wiring
from spicesn.engines.neurons import update_neurons


class Neurons(NamedTuple):
    held: Floats
    summed: Floats
    drive: Floats
    inputs: Floats  # of the period before
    kept: float
    leak: float
    noise_inside: bool


class Bench(NamedTuple):
    phases: Floats  # (phase, field of `Phase`)
    scratch: Floats  # (thread, row, cell)
    rows: Floats  # (thread, neuron): its own copy of the held states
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
            if phase[1] and len(read_noise):
                gain, rest_gain, device = devices.gain[index], devices.rest_gain[index], devices.number[index]
                for k in range(len(gain)):
                    gain[k] = rest_gain[k] * (1 + read_noise[device[k]])
            for k in range(len(summed)):
                summed[k] *= phase[3]
            present = inputs if phase[1] else neurons.inputs
            warm = number > first_phase
            block = Block(index, parameters, wiring, devices, columns, constants, scratch, phase[4], reading, hold)
            reading[STATUS] = run_phase(key, block, phase, held, present, warm, neurons.summed)


@inner
def _finish_period(
    neurons: Neurons,
    bench: Bench,
    meter: Meter,
    inputs: Floats,
    noise: Floats,
    at_tanh: Floats,
    on_hold: Floats,
    state: Floats,
) -> int:
    for number in range(len(bench.phases)):
        for reading in meter.readings[:, number]:
            if reading[STATUS] != OK:
                return int(reading[STATUS])
    if bench.steps[0]:  # power-on skips a hold phase
        add_half_period(meter, 0, neurons.inputs)
    add_half_period(meter, min(1, len(bench.phases) - 1), inputs)  # one phase may stand for both halves
    bench.steps[0] += 1
    for k in range(len(at_tanh)):
        neurons.drive[k] = neurons.summed[k] + at_tanh[k]
    drive = neurons.drive if len(at_tanh) else neurons.summed
    update_neurons(neurons.held, neurons.kept, drive, noise, neurons.leak, neurons.noise_inside, state)
    for k in range(len(on_hold)):
        state[k] = neurons.held[k] = state[k] + on_hold[k]
    for k in range(len(inputs)):
        neurons.inputs[k] = inputs[k]
    return OK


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
            status = _finish_period(neurons, bench, meter, now, noise[step], at_tanh[row], on_hold[row], states[step])
            if status != OK:
                return status
        return OK

    run.__qualname__ += "_threaded" * threaded
    return compile_for(key, run, parallel=threaded, _nrt=False)  # reference counts would cost 2 us a call
