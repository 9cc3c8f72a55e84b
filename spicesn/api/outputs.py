"""What the calls that write share."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from spicesn.api.inputs import PathName
from spicesn.base.errors import InputError, SimulationError
from spicesn.design import Design, load_design
from spicesn.experiment.folders.failure_logs import write_failure_log
from spicesn.experiment.folders.names import DESIGN
from spicesn.experiment.folders.output import Output
from spicesn.experiment.folders.ownership import is_own


def file_writer(out: PathName | None, overwrite: bool, inputs: Collection[Path]) -> Callable[[str], str]:
    """Refuse an unusable `out` at once. The function returned writes a text there, if anywhere, and passes it on."""
    if out is None:
        return lambda text: text
    path = Path(out)
    if path.name in ("", ".."):
        raise InputError(f"{path} is a folder. Give --out the name of a file.")
    output = Output(path.parent, overwrite, inputs)
    output.check([path.name])

    def write(text: str) -> str:
        output.write({path.name: text})
        return text

    return write


def output_at(
    out: PathName | None, overwrite: bool, inputs: Collection[Path], stores: Design | None = None
) -> Output | None:
    """`stores` is the design that the folder will hold. An input that already holds it there stays as it is."""
    if out is None:
        return None
    output, file = Output(Path(out), overwrite, inputs), Path(out, DESIGN)
    if stores and output.is_input(file) and is_own(file) and load_design(file).model_dump() == stores.model_dump():
        return replace(output, kept=[DESIGN])
    return output


@contextmanager
def results_for(output: Output | None, names: Collection[str]) -> Iterator[None]:
    """Refuse an unusable folder before the work, and leave the log there if the simulation fails."""
    if output:
        output.check(names)
    try:
        yield
    except SimulationError as error:
        if output and error.log:
            with suppress(InputError):  # the simulation's failure is the one to report
                log = write_failure_log(output.folder, error.log, output.is_input)
                error.args = (f"{error}\nngspice's log is in {log}",)
        raise
