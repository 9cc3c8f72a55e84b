"""Randomly drawn ordinary designs on the native engine: each must end in a result that ngspice confirms.

Alone, `python benchmarks/random_designs.py [SEED [COUNT]]` prints how each design ended.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from measuring import Row

import spicesn
from spicesn.base.errors import StateRangeError

SEED, COUNT = 2028, 200
SHORT_RUN = {
    "engine": "native",
    "signal.washout": 20,
    "signal.train_steps": 200,
    "signal.forecasts": 2,
    "signal.forecast_steps": 20,
    "signal.resync_steps": 10,
}
DEVICES = [
    {"device.window": "biolek"},
    {"device.window": "biolek", "device.p": 2},
    {"device.window": "joglekar"},
    {"device.window": "prodromakis"},
    {"device.window": "none"},
    {"device.model": "vteam"},
    {"device.model": "yakopcic"},
]
EFFECTS = [
    {"array.row_wire": 0.5, "array.column_wire": 0.5},
    {"array.unused": "passive"},
    {"array.unused": "1t1r", "array.access_on": 100},
    {"periphery.driver_resistance": 20},
    {"periphery.amplifier_gain": 1000},
    {"periphery.amplifier_offset": 1e-3},
    {"periphery.amplifier_bandwidth": 2e7, "periphery.amplifier_noise": 1e-8},
    {"periphery.amplifier_swing": 1},
    {"periphery.hold_capacitance": 1e-12, "periphery.hold_droop": 1},
    {"periphery.dac_bits": 8, "periphery.adc_bits": 10},
    {"variation.spread": 0.05, "variation.programming_error": 0.03},
    {"variation.read_noise": 0.01},
    {"variation.stuck_on": 0.01, "variation.stuck_off": 0.05},
    {"variation.age": 86400, "variation.drift": 0.01, "variation.drift_spread": 0.01},
    {"programming.method": "pulses"},
]
EFFECT_CHANCE = 0.15


def draw(seed: int, number: int) -> dict[str, Any]:
    """Clock periods are spread evenly over the decades from 10 ns to 1 s."""
    rng = np.random.default_rng([seed, number])
    keys = SHORT_RUN | DEVICES[rng.integers(len(DEVICES))]
    keys |= {
        "seed": number,
        "reservoir.neurons": int(rng.integers(8, 21)),
        "reservoir.density": 0.25,
        "reservoir.spectral_radius": round(rng.uniform(0.7, 1.25), 2),
        "array.mapping": str(rng.choice(["single", "pair"])),
        "array.tile": int(rng.choice([8, 128])),
        "clock.period": float(f"{10 ** rng.uniform(-8, 0):.2g}"),
        "clock.read_voltage": float(rng.choice([0.05, 0.1, 0.2, 0.3, 0.6])),
    }
    for effect in EFFECTS:
        if rng.uniform() < EFFECT_CHANCE:
            keys |= effect
    return keys


def ending(keys: dict[str, Any]) -> tuple[str, str]:
    """How a run of this design ended, and its message if it has one."""
    try:
        unverified = spicesn.run(spicesn.load_design("quickstart", keys)).results.unverified
    except spicesn.InputError as error:
        return "refused", str(error)
    except StateRangeError as error:
        # Every window holds the state within its range, so there this error is the integrator's.
        return "out of range" if keys.get("device.window") == "none" else "failed", str(error)
    except spicesn.SimulationError as error:
        return "failed", str(error)
    return ("unverified", unverified) if unverified else ("verified", "")


def random_designs() -> Iterator[Row]:
    yield _row(Counter(ending(draw(SEED, number))[0] for number in range(COUNT)))


def _row(endings: Counter[str]) -> Row:
    figures = (
        f"**{endings['failed']}** exit 3 without cause; {endings['verified']} are verified,"
        f" {endings['unverified']} unverified and {endings['refused']} refused;"
        f" in {endings['out of range']} a device without a window leaves its range"
    )
    job = f"{endings.total()} random designs, clocks from 10 ns to 1 s, native engine"
    return Row(job, figures, "0", not endings["failed"])


def main(seed: int = SEED, count: int = COUNT) -> None:
    endings: Counter[str] = Counter()
    for number in range(count):
        start, keys = time.perf_counter(), draw(seed, number)
        kind, message = ending(keys)
        endings[kind] += 1
        details = f"{message} {keys}" if kind in ("failed", "unverified") else ""
        print(number, kind, f"{time.perf_counter() - start:.1f} s", details, flush=True)
    print(_row(endings).figures)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
