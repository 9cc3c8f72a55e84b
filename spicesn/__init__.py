"""Memristor echo state networks in ngspice, compared with the ideal network.

`__init__.pyi` lists the public names. Each loads on first use, so that a command loads only what it needs.
Nothing is imported until then, so that the command line is ready for Ctrl-C from its first moment.
"""

__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    import lazy_loader

    load, _, names = lazy_loader.attach_stub(__name__, __file__)
    return names if name == "__all__" else load(name)


def __dir__() -> list[str]:
    from spicesn import __all__

    return __all__
