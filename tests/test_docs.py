"""Runs what the docs and `--help` tell people to type."""

import functools
import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

import ifs_jax
from ifs_jax.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(*languages):
    pages = [page for page in PAGES if any(blocks(page, language) for language in languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


def run(command, capsys):
    assert main(shlex.split(command, comments=True)) == 0, command
    return capsys.readouterr().out


def without_figures(text):
    return re.sub(r"\s*-?\d[\d.]*", "", text).strip()


@pages_with("console")
def test_commands_work_and_print_what_is_shown(page, capsys):
    for command, shown in re.findall(
        r"^\$ ifs-jax (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.MULTILINE
    ):
        assert without_figures(shown) in without_figures(run(command, capsys))


@pytest.mark.slow
def test_the_examples_in_help_work(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    examples = re.findall(r"^  ifs-jax (.*)", capsys.readouterr().out, re.MULTILINE)
    assert {example.split()[0] for example in examples} == {"infer", "render", "vary"}
    for example in examples:
        run(example, capsys)
    with pytest.raises(SystemExit):
        main(["--version"])
    assert re.fullmatch(r"ifs-jax \d+\.\d+\.\d+\n", capsys.readouterr().out)


def test_the_python_page_runs():
    for block in blocks(ROOT / "docs/python.md", "python"):
        exec(block, {})
    assert {"close-up.png", "koch.svg", "elm.gif"} <= {file.name for file in Path().iterdir()}


@pages_with("json")
def test_system_files_draw(page):
    for block in blocks(page, "json"):
        assert len(ifs_jax.render(json.loads(block), 64).getcolors(64 * 64)) > 1


def test_training_commands_name_real_configs_keys_and_flags():
    """Running them takes from minutes to weeks. tests/test_launch.py runs the same flags on the smoke config."""
    text, source = "\n".join(page.read_text().replace("\\\n", "") for page in PAGES), (ROOT / "launch.py").read_text()
    commands = re.findall(r"python launch\.py --config=(\S+\.py)([^`#\n\[]*)", text)
    assert len(commands) > 10
    for file, flags in commands:
        config = runpy.run_path(str(ROOT / file))["get_config"]()
        for name in re.findall(r"--([\w.]+)", flags):
            head, *keys = name.split(".")
            functools.reduce(getattr, keys, config)
            assert f'"{head}"' in source


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
