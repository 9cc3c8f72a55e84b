"""The paper's settings as designs, with what we chose where it is silent."""

from dataclasses import dataclass, field
from typing import Any

from spicesn.design import Design, load_design

Keys = dict[str, Any]


@dataclass(frozen=True)
class System:
    source: str
    title: str
    dt: float
    radius: float
    noise_figure: float  # the paper's "dBW"
    levels: str  # of its forecast figure
    classical_steps: int  # the valid steps that it reports
    memristor_steps: int
    nrmse_levels: str  # of its figure of the first ten steps
    figures: tuple[int, int, int, int]  # classical forecast, two-level forecast, first ten steps, single values


SYSTEMS = (
    System("chen", "Chen", 0.02, 1.7, 1e-5, "0.4/0.6", 15, 89, "0.1/0.9", (5, 6, 9, 11)),
    System("rossler", "Rössler", 0.25, 1.6, 1e-8, "0.1/0.9", 39, 165, "0.4/0.6", (7, 8, 10, 12)),
)
NETWORKS: dict[str, Keys] = {
    "classical": {"reservoir.weights": "uniform"},
    "0.4/0.6": {"reservoir.levels": [0.4, 0.6]},
    "0.1/0.9": {"reservoir.levels": [0.1, 0.9]},
    "single": {"reservoir.levels": [0.5]},
    "switching": {"reservoir.weights": "switching"},  # between the system's two levels
}
SINGLE_VALUES = tuple(k / 10 for k in range(1, 10))
LONG_STEP = 200  # at which figures 11 and 12 take the NRMSE
LOOSE_ERROR = 0.3

CHOICES = (
    ("Sampling step", "0.02 for Chen and 0.25 for Rössler"),
    ("Scaling of the signal", "standardised on its training part"),
    ("Input weights", "uniform in ±1; no bias"),
    ("Weights", "20 a neuron, all positive, then scaled to the spectral radius; the two levels are equally likely"),
    (
        "Noise",
        "its figure in “dBW” is a variance: standard deviations of 3.2e-3 (Chen) and 1e-4 (Rössler), inside tanh",
    ),
    ("Training", "3,000 steps after a washout of 200; least squares with a ridge of 1e-12, one tap, no constant"),
    ("Starts", "each from power-on: the washout, then 50 steps of held-out true input"),
    ("A valid step", "an error of at most 0.1 standard deviations, in a free-running forecast"),
    ("Threshold T of eq. 1", "a state of 0.5; the lower level holds below it"),
    ("Circuit", "HP memristor pairs at 0.1 V and 100 ns, with ideal wires and periphery"),
)


@dataclass(frozen=True)
class Reading:
    """Another way to read the paper: one choice changed, for both networks unless it says otherwise."""

    title: str
    keys: Keys = field(default_factory=dict)
    classical_keys: Keys = field(default_factory=dict)
    network: str | None = None  # in place of the two-level one
    dt_factor: float = 1
    noise_power: float = 0.5  # the standard deviation is the paper's figure to this power
    loose: bool = False
    quick: bool = False


CHOSEN = Reading("As chosen", quick=True)
READINGS = (
    CHOSEN,
    Reading(f"A valid step may be {LOOSE_ERROR} off", loose=True, quick=True),
    Reading("Noise figure as a standard deviation", {"signal.forecast_steps": 1000}, noise_power=1, quick=True),
    Reading("Noise taken literally: about 1 W", noise_power=0),
    Reading("Half the sampling step", dt_factor=0.5),
    Reading("Twice the sampling step", dt_factor=2),
    Reading("Input weights in ±0.1", {"reservoir.input_scale": 0.1}),
    Reading("Input weights in ±3", {"reservoir.input_scale": 3}),
    Reading("8,000 training steps", {"signal.train_steps": 8000}),
    Reading("Signed weights", {"reservoir.signed": True}),
    Reading("Signed weights in the classical network only", classical_keys={"reservoir.signed": True}, quick=True),
    Reading("No scaling to the spectral radius", {"reservoir.spectral_radius": "unscaled"}),
    Reading("Eq. 1 switching, T = 0.5", network="switching", quick=True),
    Reading("Eq. 1 switching, T = 0.9", {"reservoir.threshold": 0.9}, network="switching"),
)


def paper_design(system: System, network: Keys, seed: int, starts: int, reading: Reading = CHOSEN) -> Design:
    keys = {
        "engine": "native",
        "seed": seed,
        "signal.source": system.source,
        "signal.dt": system.dt * reading.dt_factor,
        "signal.train_steps": 3000,
        "signal.forecasts": starts,
        "signal.forecast_steps": round(300 / min(reading.dt_factor, 1)),
        "signal.resync_steps": 50,
        "reservoir.neurons": 1000,
        "reservoir.density": 0.02,
        "reservoir.levels": NETWORKS[system.levels]["reservoir.levels"],
        "reservoir.signed": False,
        "reservoir.spectral_radius": system.radius,
        "reservoir.input_scale": 1,
        "reservoir.bias": 0,
        "reservoir.leak": 1,
        "reservoir.noise": system.noise_figure**reading.noise_power,
        "reservoir.noise_at": "activation",
        "readout.taps": 1,
        "readout.constant": False,
        "readout.ridge": 1e-12,
        "array.mapping": "pair",  # weights near zero need it
    }
    classical = network == NETWORKS["classical"]
    changes = {key: value for key, value in reading.keys.items() if not (classical and key == "reservoir.threshold")}
    return load_design(Design(), keys | network | changes | (reading.classical_keys if classical else {}))
