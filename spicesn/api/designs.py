"""A design to start from."""

from spicesn.api.inputs import PathName, design_and_inputs
from spicesn.api.outputs import file_writer
from spicesn.design.reading import DesignSource
from spicesn.design.writing import template_text


def init(design: DesignSource = "quickstart", out: PathName | None = None, *, overwrite: bool = False) -> str:
    """A commented design file with every key. With `out`, write it there too."""
    loaded, inputs = design_and_inputs(design)
    write = file_writer(out, overwrite, inputs)
    return write(template_text(loaded))
