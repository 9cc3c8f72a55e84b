"""From a file or preset, with overrides, to a validated `Design`."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from spicesn.base.errors import InputError
from spicesn.base.files import read_text
from spicesn.base.keys import suggestion
from spicesn.base.names import legible, on_disk
from spicesn.design.messages import explain
from spicesn.design.schema import Design
from spicesn.tasks.keys import LENGTH_KEYS, SYSTEMS, system_name

PRESETS = Path(__file__).with_name("presets")
MAX_BYTES = 1_000_000
SUBCIRCUIT_KEYS = ("device.file", "opamp.file", "neuron.file")
PATH_KEYS = ("signal.source", *SUBCIRCUIT_KEYS)
SIGNAL_KEYS = ("signal.dt", "signal.column", "signal.target")
PRESET_KEYS = ("readout.ridge", *(f"signal.{name}" for name in LENGTH_KEYS))

# tomllib's time and memory grow with the square of a key's depth.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


class LoadedDesign(NamedTuple):
    """A design, perhaps with keys replaced, and the file that it came from."""

    design: Design
    file: Path | None


DesignSource = Design | LoadedDesign | str | os.PathLike[str]
Overrides = Mapping[str, Any]


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_design(source: DesignSource = "quickstart", overrides: Overrides | None = None) -> Design:
    """Read a design file or preset, or copy a `Design`, with keys replaced as in `{"clock.period": "10 ns"}`."""
    if isinstance(source, LoadedDesign):
        source = source.design
    if isinstance(source, Design):
        keys = _flatten(source.model_dump(exclude_unset=True))
    else:
        path = design_path(source)
        keys = _anchored(_flatten(_read(path)), path.parent)
    changes = _anchored({name: _typed(value) for name, value in _flatten(overrides or {}).items()}, Path())
    if changes.get("signal.source", keys.get("signal.source")) != keys.get("signal.source"):
        # These describe the signal that is being replaced. What a preset chose for it does not suit a file either.
        to_a_file = _is_preset(source) and _names_a_file(changes["signal.source"])
        stale = SIGNAL_KEYS + PRESET_KEYS if to_a_file else SIGNAL_KEYS
        keys = {name: value for name, value in keys.items() if name not in stale}
    if "signal.forecast_steps" in changes:
        keys.pop("signal.lengthen", None)
    keys |= changes
    # A user's subcircuit may have no native model, which the choice of a ridge needs.
    is_modelled = keys.get("engine") == "native" or not any(keys.get(name) for name in SUBCIRCUIT_KEYS)
    if _names_a_file(keys.get("signal.source")) and is_modelled:
        keys.setdefault("readout.ridge", "auto")  # measured data needs anything from 1e-6 to 1,000
    tree = _nest(keys)
    try:
        return Design.model_validate(tree)
    except ValidationError as error:
        raise InputError(explain(error, tree)) from None


def with_its_file(source: DesignSource) -> LoadedDesign:
    """As `load_design`, for a caller that must not write over the design's file."""
    if isinstance(source, LoadedDesign):
        return LoadedDesign(load_design(source.design), source.file)
    return LoadedDesign(load_design(source), None if isinstance(source, Design) else design_path(source))


def design_path(source: str | os.PathLike[str]) -> Path:
    return PRESETS / f"{str(source).lower()}.toml" if _is_preset(source) else on_disk(Path(source))


def _is_preset(source: DesignSource) -> bool:
    return isinstance(source, str) and source.lower() in preset_names() and not Path(source).is_file()


def _names_a_file(value: Any) -> bool:
    return isinstance(value, str) and system_name(value) not in SYSTEMS and bool(re.search(r"[./\\]", value))


def _anchored(keys: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in a design file are relative to that file, and those in overrides to the current folder."""
    texts = {name: value for name, value in keys.items() if name in PATH_KEYS and isinstance(value, str)}
    paths = {
        name: value
        for name, value in texts.items()
        if _names_a_file(value) or (name in SUBCIRCUIT_KEYS and value.strip().lower() not in ("", "none"))
    }
    return keys | {name: _absolute(path, folder) for name, path in paths.items()}


def _absolute(path: str, folder: Path) -> str:
    return legible(os.path.abspath(folder / os.path.expanduser(path)))  # noqa: PTH100, PTH111


def _read(path: Path) -> dict[str, Any]:
    if not os.path.exists(path):  # noqa: PTH110 (unlike Path.exists, it takes any text)
        raise InputError(
            f"{str(path)!r} is neither a design file nor a preset.{suggestion(str(path), preset_names())}"
            f" The presets are {', '.join(preset_names())}."
        )
    text = read_text(path, MAX_BYTES).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    if not text.strip():
        raise InputError(f"{path} is empty. `spicesn init` writes a design to start from.")
    if deep := _DEEP_KEY.search(text):
        number = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"{path}, line {number}: this key has too many dots. Write keys like clock.period.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        culprit = text.split("\n")[int(line[1]) - 1] if line else text.strip().rpartition("\n")[2]
        raise InputError(
            f"{path}: {error}: {culprit.strip()[:80]!r}. Write each key once, as key = value, with a decimal point,"
            ' and with quotes around text and around values that have a prefix or unit, as in r_off = "16k".'
        ) from None


def _typed(value: Any) -> Any:
    """An override that is text means what it would in a file, where that is valid TOML; else it stays text."""
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    if not isinstance(value, str):
        return value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers
    if _DEEP_KEY.search(value):
        return legible(value)
    try:
        (typed,) = tomllib.loads(f"value = {value}").values()
    except (ValueError, RecursionError):
        return legible(value)
    return legible(typed) if isinstance(typed, str) else typed


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for name, value in tree.items():
        dotted = prefix + name.strip().lower()
        found = _flatten(value, f"{dotted}.") if isinstance(value, Mapping) and not prefix else {dotted: value}
        if twice := keys.keys() & found.keys():
            raise InputError(f"{min(twice)} is given twice (letter case does not count). Remove one.")
        keys |= found
    return keys


def _nest(keys: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for dotted, value in keys.items():
        section, dot, name = dotted.partition(".")
        if not dot:
            tree[section] = value
        elif isinstance(tree.setdefault(section, {}), dict):
            tree[section][name] = value
        else:
            raise InputError(f"{section} is given both as a value and as a section, in {dotted}. Remove one.")
    return tree
