"""The command line: parse, call the API, print."""

import sys

from spicesn.base.errors import SimulationError, SpicesnError
from spicesn.cli import device, studies
from spicesn.cli.commands import app

app.add_typer(studies.app)
app.add_typer(device.app)


def main() -> None:
    try:
        app(prog_name="spicesn")
    except SpicesnError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except MemoryError:
        print("Error: out of memory. Lower reservoir.neurons, readout.taps or signal.train_steps.", file=sys.stderr)
        sys.exit(SimulationError.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)
