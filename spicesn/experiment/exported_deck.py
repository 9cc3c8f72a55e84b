"""A design as a deck for plain ngspice."""

from spicesn.base.errors import InputError
from spicesn.chip import Chip
from spicesn.design import Design
from spicesn.experiment.estimate import estimate
from spicesn.experiment.protocol import Experiment
from spicesn.netlist.replay import replay_text
from spicesn.spice.deck import Resolution

DEFAULT_STEPS = 20
MAX_SAMPLES = 5_000_000  # of noise: about 300 MB of text
# A deck on its own cannot check its time step, so it gets one that serves slow clocks too.
RESOLUTION = Resolution(3)


def design_netlist(design: Design, steps: int | None = None) -> str:
    estimate(design.model_copy(update={"engine": "native"}))  # for the limits on size: writing a deck is quick
    experiment = Experiment.ideal(design)
    chip = experiment.build_chip()
    return experiment_netlist(experiment.on(chip), chip, steps)


def experiment_netlist(experiment: Experiment, chip: Chip, steps: int | None = None) -> str:
    """The first `steps` of the true input, with their noise."""
    sources = chip.network.neurons + (len(chip.layout) if chip.read_noise else 0)
    most = min(len(experiment.task.inputs), max(1, MAX_SAMPLES // sources))
    if steps is None:
        steps = min(DEFAULT_STEPS, most, max(1, MAX_SAMPLES // 20 // sources))
    if not 1 <= steps <= most:
        raise InputError(f"--steps {steps} is out of range: this design allows 1 to {most}.")
    return replay_text(
        chip, experiment.converters.dac(experiment.task.inputs[:steps]), experiment.noise().take(steps), RESOLUTION
    )
