"""The command line: parse, call the API, print. It loads inside `main`, where Ctrl-C and faults are handled."""


def main() -> None:
    try:
        from spicesn.cli.status import status_of

        raise SystemExit(status_of(_command))
    except KeyboardInterrupt:
        raise SystemExit(130) from None


def _command() -> None:
    from spicesn.cli.commands import app

    app(prog_name="spicesn")


def __getattr__(name: str) -> object:
    if name != "app":
        raise AttributeError(name)
    from spicesn.cli.commands import app

    return app
