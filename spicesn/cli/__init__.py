"""The command line: parse, call the API, print."""

import sys

from spicesn.base.errors import SpicesnError
from spicesn.cli.commands import app


def main() -> None:
    try:
        app(prog_name="spicesn")
    except SpicesnError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)
