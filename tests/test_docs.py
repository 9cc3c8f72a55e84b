"""The commands in the manual run, and what is generated or stored stays true."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import TINY, tiny
from typer.testing import CliRunner

import spicesn
from spicesn.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("spicesn ")]


def run_commands(page, *more):
    for words in commands(page):
        done = CliRunner().invoke(app, [*words, *more], catch_exceptions=False)
        assert done.exit_code == 0, (words, done.output)
        yield done.output


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)


def test_the_walkthrough_as_it_is_written(clone):
    *_, budget, chips = run_commands(ROOT / "docs" / "walkthrough.md")
    assert "Fix ADC resolution first" in budget and "The yield is" in chips


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) and page.stem != "walkthrough"], ids=lambda page: page.stem
)
def test_the_other_pages_commands_on_a_tiny_reservoir(page, clone, monkeypatch):
    load_design = spicesn.load_design
    monkeypatch.setattr(spicesn, "load_design", lambda name, keys: load_design(name, TINY | keys), raising=False)
    assert all(run_commands(page, *["--workers", "1"] * (page.stem == "studies")))


def test_the_python_examples(clone):
    for block in blocks(ROOT / "docs" / "first-run.md", "python"):
        exec(block, {})
    assert Path("wired/report.html").exists() and Path("drop.png").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_page_of_keys_is_current():
    fresh = subprocess.run([sys.executable, ROOT / "scripts" / "keys_page.py"], capture_output=True, text=True).stdout
    assert fresh == (ROOT / "docs" / "keys.md").read_text(), "run `make generated`"


def test_a_notebook_shows_a_table_and_plots(tmp_path):
    design = tiny({"engine": "native"})
    np.savetxt(tmp_path / "cells.txt", np.random.default_rng(0).lognormal(9, 0.1, 50))
    for result in (
        spicesn.run(design),
        spicesn.sweep(design, {"seed": [0, 1]}, dies=1, workers=1),
        spicesn.check_device(design),
        spicesn.fit_variation(tmp_path / "cells.txt"),
    ):
        shown = result._repr_html_()
        assert "<table>" in shown and "<img" in shown and "<style>" not in shown
