"""A `Chip` as the flat arrays that the compiled step reads. Arrays are (block, ...), in the order of `Wiring`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from spicesn.base.types import Floats, Ints
from spicesn.chip import Chip, ChipState
from spicesn.chip.columns import column_of, neuron_of, sign_of
from spicesn.chip.layout import groups
from spicesn.engines.native.wiring import Wiring, arrange, padded

# Large blocks make long loops, but a block's arrays should stay in a core's own cache, and the wires need more.
BLOCK_NEURONS, COUPLED_NEURONS = 512, 128
WIRE_TOLERANCE = 1e-9  # relative residual, as it shows in a sample


class Devices(NamedTuple):
    number: Ints  # in the chip's order
    row: Ints
    state: Floats
    rest_gain: Floats
    gain: Floats  # with this period's read noise
    pace: Floats  # 0 for a stuck cell, else 1
    series: Floats


class Columns(NamedTuple):
    lines: Ints  # how many each block has
    neuron_range: Ints  # (block, 2)
    neuron: Ints
    sign: Floats  # with any mismatch
    fixed: Floats  # (block, channel + 1, line): amps for each unit of the inputs and of the bias
    fixed_conductance: Floats
    offset: Floats
    current: Floats  # into each amplifier, when last solved


class Constants(NamedTuple):
    read_voltage: float
    feedback_resistance: float
    input_resistance: float
    swing: float
    droop: float
    coupled: bool  # whether any resistance is in series with the devices
    floating: bool  # whether the columns can leave 0 V
    backflow: bool  # whether a cell's current can oppose its row's voltage
    ohmic: bool


class Phase(NamedTuple):
    """A part of the period over which the sources are steady. Stored as a row of floats."""

    seconds: float
    sampling: float  # 1 once the new input has come and the rows droop
    level: float  # the share of the held voltage that, if steady, would leave the amplifiers where the droop does
    lag: float  # the share of their earlier output that the amplifiers still show at the end
    tolerance: float = WIRE_TOLERANCE


SECONDS, SAMPLING, LEVEL, LAG, TOLERANCE = range(len(Phase._fields))


@dataclass(frozen=True)
class Packed:
    wiring: Wiring
    devices: Devices
    columns: Columns
    constants: Constants
    device_places: Ints  # of the chip's devices and amplifiers in the flattened arrays
    amplifier_places: Ints


def pack(chip: Chip, start: ChipState, ohmic: bool, by_tile: bool) -> Packed:
    layout, amplifiers, cells, periphery = chip.layout, chip.amplifiers, chip.cells, chip.slice.keys
    floating = bool(amplifiers.input_resistance or amplifiers.offset.any())
    shared = chip.shares_resistance
    coupled = shared or bool(cells.series.any())
    # With ideal wires and amplifiers, all of a neuron's columns may as well be one line of signed currents.
    differing = bool(
        periphery.amplifier_swing or chip.slice.has_transistors or (abs(chip.amplifier_factors) != 1).any()
    )
    by_tile = by_tile or coupled or floating or differing
    labels, first, merged = np.unique(amplifiers.line if by_tile else amplifiers.neuron, True, True)
    column = amplifiers.column[first] if by_tile else column_of(amplifiers.neuron[first], negative=False)
    line = merged[amplifiers.index(layout.column_line)]
    signs = np.ones(layout.shape[1]) if by_tile else sign_of(np.arange(layout.shape[1]))
    factors = chip.amplifier_factors[first] if by_tile else np.ones(len(first))
    fixed = np.array([np.bincount(merged, signs[amplifiers.column] * source) for source in amplifiers.fixed])

    backflow = shared or floating  # then a block holds whole tiles, and so all the cells of its row drivers
    tiles_a_block = -(-2 * (COUPLED_NEURONS if shared else BLOCK_NEURONS) // layout.tile_shape[1])
    columns_a_block = tiles_a_block * layout.tile_shape[1] if backflow else 2 * BLOCK_NEURONS
    fixed_conductance = fixed.sum(axis=0)
    end_ohms = amplifiers.input_resistance / (1 + amplifiers.input_resistance * fixed_conductance)
    blocks = groups(layout.column // columns_a_block)
    wiring, numbers, filled = arrange(layout, blocks, line, periphery.driver_resistance, end_ohms[line])
    # Lines with only input and bias resistors come last, as the emptiest.
    everything = groups(column // columns_a_block)
    lines = [np.append(full, np.setdiff1d(every, full)) for full, every in zip(filled, everything, strict=True)]

    number, place = padded(numbers, np.uint32), padded(lines, np.int64)
    gain = padded([cells.gain[block] * signs[layout.column[block]] for block in numbers])
    return Packed(
        wiring,
        Devices(
            number=number,
            row=layout.row[number].astype(np.uint16),
            state=padded([start.devices[block] for block in numbers]),
            rest_gain=gain,
            gain=gain.copy() if chip.read_noise else gain,
            pace=(~cells.stuck[number]).astype(np.float32),
            series=cells.series[number],
        ),
        Columns(
            lines=np.array([len(block) for block in lines]),
            neuron_range=np.array(
                [(neuron_of(column[block].min()), neuron_of(column[block].max()) + 1) for block in lines]
            ),
            neuron=neuron_of(column[place]).astype(np.uint16),
            sign=factors[place],
            fixed=np.ascontiguousarray(chip.read_voltage * fixed[:, place].transpose(1, 0, 2)),
            fixed_conductance=fixed_conductance[place],
            offset=amplifiers.offset[first][place],
            current=np.zeros(place.shape),
        ),
        Constants(
            read_voltage=float(chip.read_voltage),
            feedback_resistance=float(amplifiers.feedback_resistance),
            input_resistance=float(amplifiers.input_resistance),
            swing=float(periphery.amplifier_swing or np.inf),
            droop=float(periphery.hold_droop),
            coupled=coupled,
            floating=floating,
            backflow=backflow,
            ohmic=ohmic,
        ),
        _places(numbers, number.shape[1], len(layout)),
        _places(lines, place.shape[1], len(labels))[merged],
    )


def _places(blocks: list[Ints], width: int, count: int) -> Ints:
    places = np.empty(count, np.int64)
    for block, members in enumerate(blocks):
        places[members] = block * width + np.arange(len(members))
    return places


def phases(chip: Chip) -> list[Phase]:
    """From one change of the rows to the next sample: the hold half of a period, then the next sampling half."""
    periphery, half = chip.slice.keys, chip.period / 2
    if not (chip.slice.dynamic or chip.amplifiers.input_resistance):
        return [Phase(chip.period, 1, 1, 0)]  # nothing in the array depends on when the input changes
    droop = periphery.hold_droop * half
    if not periphery.amplifier_bandwidth:
        return [Phase(half, 0, 1, 0, 1e3 * WIRE_TOLERANCE), Phase(half, 1, np.exp(-droop), 0)]
    pole = 2 * np.pi * periphery.amplifier_bandwidth * half
    # The decaying rows, weighted by the amplifiers' impulse response.
    level = np.exp(-min(droop, pole)) * exprel(-abs(pole - droop)) / exprel(-pole)
    lag = np.exp(-pole)  # only this share of the hold phase's error reaches the sample
    return [Phase(half, 0, 1, lag, WIRE_TOLERANCE / max(lag, 1e-3)), Phase(half, 1, level, lag)]
