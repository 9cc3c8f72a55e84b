"""The files that a call reads, and so must never replace."""

import os
from pathlib import Path

from spicesn.base.names import legible
from spicesn.design import Design
from spicesn.design.reading import DesignSource, with_its_file
from spicesn.design.subcircuits import imported
from spicesn.spice.subcircuits import included_files

PathName = str | os.PathLike[str]


def design_and_inputs(source: DesignSource) -> tuple[Design, list[Path]]:
    design, file = with_its_file(source)
    return design, [file, *files_named_in(design)] if file else files_named_in(design)


def files_named_in(design: Design) -> list[Path]:
    """Its series, and its subcircuits with all that they include."""
    series = [Path(design.signal.source)] if design.signal.is_file else []
    return series + [path for section in imported(design) for path in included_files(Path(str(section.file)))]


def data_file(name: PathName) -> Path:
    """Under a name that results can hold."""
    return Path(legible(os.fspath(name)))
