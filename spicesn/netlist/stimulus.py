"""The voltages that drive a reservoir: its input, and each kind of noise."""

from spicesn.base.types import Floats
from spicesn.chip import Chip
from spicesn.chip.fluctuations import Fluctuations
from spicesn.netlist import names


class Stimulus:
    """The nodes that change at the start of each period, and their volts from `first_step` on."""

    def __init__(self, chip: Chip, first_step: int) -> None:
        self._chip, self._fluctuations = chip, Fluctuations(chip, first_step)
        drawn = self._fluctuations.take(0)
        noisy, inside = chip.network.noise > 0, chip.network.noise_inside_tanh
        self.at_tanh = bool(drawn.at_tanh.shape[1]) or (noisy and inside)
        self.on_state = bool(drawn.on_state.shape[1]) or (noisy and not inside)
        self.nodes = {
            "inputs": names.input_nodes(chip),
            "at_tanh": [f"tanh_noise{k}" for k in range(chip.network.neurons * self.at_tanh)],
            "on_state": [f"noise{k}" for k in range(chip.network.neurons * self.on_state)],
            "read_noise": names.read_noise_nodes(chip, chip.layout),
        }

    def volts(self, inputs: Floats, noise: Floats) -> dict[str, Floats]:
        """(step, node) for the next steps, given the network's own inputs and noise."""
        in_states = {"inputs": inputs}
        if self._chip.network.noise:
            in_states["at_tanh" if self._chip.network.noise_inside_tanh else "on_state"] = noise
        relative = {}
        if self._fluctuations.present:
            drawn = self._fluctuations.take(len(inputs))
            relative["read_noise"] = drawn.read_noise
            for name, added in (("at_tanh", drawn.at_tanh), ("on_state", drawn.on_state)):
                if added.shape[1]:
                    in_states[name] = in_states.get(name, 0) + added
        return {name: self._chip.read_voltage * values for name, values in in_states.items()} | relative
