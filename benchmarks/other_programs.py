"""Has xfractint and flam3 draw our exports, and xfractint the files that we read, and compares the pictures.

xvfb-run -a python -m benchmarks.other_programs [FILE.l FILE.ifs ...] [--library=FOLDER] [--out=FOLDER]

It needs Debian's xfractint, flam3-utils and xvfb. `--library` adds L-systems to export; `--out` keeps what differs.
"""

import argparse
import dataclasses
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

import ifs_jax
from ifs_jax.families.affine.catalogue import attractors
from ifs_jax.families.affine.system import Affine
from ifs_jax.families.escape_time.system import Julia, Mandelbrot, sample_julia
from ifs_jax.families.lsystem import catalogue
from ifs_jax.families.lsystem.grammar import sample_challenging
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.reading import read_entries
from ifs_jax.parallel import thread_map
from ifs_jax.systems import System

_SCREEN, _SIDE, _REACH = (800, 600), 400, 3
_AGREES = 0.97

# A name, our picture, and the other program's.
Pair = tuple[str, Image.Image, Image.Image]


def xfractint(file: Path, *settings: str) -> Image.Image:
    """It is run beside a copy of the file, since it takes only short names."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(file, Path(folder) / f"a{file.suffix}")
        command = ["xfractint", "-geometry", "{}x{}".format(*_SCREEN), *settings, "batch=yes", "savename=a.gif"]
        environment = os.environ | {"TERM": "xterm"}
        subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        saved = Path(folder) / "a.gif"
        return Image.open(saved).copy() if saved.exists() else Image.new("L", _SCREEN)


def in_fractint(file: Path, name: str) -> Image.Image:
    if file.suffix == ".par":
        return xfractint(file, f"@a.par/{name}")
    if file.suffix == ".ifs":
        return xfractint(file, "type=ifs", "ifsfile=a.ifs", f"ifs={name}", "float=y", "maxiter=3000", "inside=15")
    order = vars(ifs_jax.load(file, name))["iterations"]
    return xfractint(file, "type=lsystem", "lfile=a.l", f"lname={name}", f"params={order}", "float=y")


def in_flam3(file: Path, _: str) -> Image.Image:
    settings = {
        "in": str(file),
        "out": str(file.with_suffix(".png")),
        "nthreads": "1",
        "transparency": "0",
        "qs": "0.2",
    }
    subprocess.run(["flam3-render"], env=os.environ | settings, capture_output=True, check=True)
    return Image.open(settings["out"]).convert("L")


def exported(systems: Iterable[System], ending: str) -> Iterator[Pair]:
    def pair(system: System) -> Pair:
        with tempfile.TemporaryDirectory() as folder:
            ifs_jax.save(system, file := Path(folder) / f"answer{ending}")
            theirs = (in_flam3 if ending == ".flame" else in_fractint)(file, "answer")
        return getattr(system, "name", "") or repr(system)[:60], system.picture(max(_SCREEN)), theirs

    return thread_map(pair, systems)


def read(file: Path) -> Iterator[Pair]:
    entries = [entry for entry in read_entries(file) if isinstance(entry.content, System)]
    return thread_map(lambda each: (each.name, each.system().picture(1600), in_fractint(file, each.name)), entries)


def ink_agreement(ours: Image.Image, theirs: Image.Image) -> float:
    """The lesser share of either's ink that lies near the other's, once both are cut to their ink and scaled alike."""
    masks = [
        _fitted(np.asarray(picture if picture.mode == "P" else picture.convert("L")) > 0) for picture in (ours, theirs)
    ]
    near = [cv2.dilate(mask, np.ones((2 * _REACH + 1,) * 2, np.uint8)) for mask in masks]
    return min((mask & other).sum() / max(mask.sum(), 1) for mask, other in zip(masks, near[::-1], strict=True))


def _fitted(inked: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(inked)
    mask = np.zeros((_SIDE + 1,) * 2, np.uint8)
    if len(rows):
        scale = _SIDE / np.max([np.ptp(rows), np.ptp(columns), 1])
        places = ((axis - (axis.min() + axis.max()) / 2) * scale + _SIDE / 2 for axis in (rows, columns))
        mask[tuple(axis.round().astype(int) for axis in places)] = 1
    return mask


def colour_agreement(ours: Image.Image, theirs: Image.Image) -> float:
    """The share of pixels within 24 levels in each channel, after a blur that forgives a shift of half a pixel."""
    first, second = (
        cv2.GaussianBlur(np.asarray(each.convert("RGB"), np.float32), (0, 0), 3) for each in (ours, theirs)
    )
    return float((abs(first - second).max(2) < 24).mean())


def tally(title: str, pairs: Iterable[Pair], measure: Callable[..., float], out: Path | None) -> None:
    shares = []
    for number, (name, ours, theirs) in enumerate(pairs):
        shares.append(measure(ours, theirs))
        if shares[-1] < _AGREES:
            print(f"  {number} {name}: {shares[-1]:.3f}")
            for side, picture in (("ours", ours), ("theirs", theirs)) if out else ():
                picture.save(f"{out}/{title.split()[0].lstrip('.')}-{number}-{side}.png")
    print(f"{title}: {sum(share >= _AGREES for share in shares)} of {len(shares)} agree", flush=True)


def _lsystems(library: Path | None, rng: np.random.Generator) -> Iterator[LSystem]:
    for grammar in catalogue.classics():
        yield dataclasses.replace(grammar.system, rotation=rng.choice([0, 90, 37.5]), mirror=rng.random() < 0.5)
    for grammar in catalogue.own_grammars() + (catalogue.grammars_in(library) if library else []):
        yield grammar.at(rng.choice(grammar.angles), grammar.iteration_counts[1])
    yield from (sample_challenging(rng) for _ in range(40))


def _views(rng: np.random.Generator) -> Iterator[System]:
    for index in range(30):
        system = sample_julia(rng) if index % 3 else Mandelbrot()
        look: dict[str, Any] = {
            "rotation": rng.uniform(0, 360),
            "stretch": rng.uniform(0.8, 1.2),
            "aspect": _SCREEN[0] / _SCREEN[1],
        }
        view = dataclasses.replace(system, iterations=int(rng.choice([30, 200, 1000])), **look)
        yield view.zoomed(1.5, (rng.uniform(0.3, 0.7), 0.4)).recoloured(["navy", "orange", "white"] * (index % 2))
    yield Julia(-0.8 + 0.156j, aspect=_SCREEN[0] / _SCREEN[1], escape_radius=100)


def _attractors(rng: np.random.Generator) -> Iterator[Affine]:
    for system in attractors():
        turned = dataclasses.replace(system, view=np.append(np.eye(2) + rng.normal(0, 0.3, (2, 2)), [0, 0]).tolist())
        yield Affine(turned.framed_maps().tolist(), system.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--library", type=Path)
    parser.add_argument("--out", type=Path)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    tally(".par in xfractint", exported(list(_views(rng)), ".par"), colour_agreement, options.out)
    tally(".l in xfractint", exported(list(_lsystems(options.library, rng)), ".l"), ink_agreement, options.out)
    tally(".ifs in xfractint", exported(list(_attractors(rng)), ".ifs"), ink_agreement, options.out)
    tally(".flame in flam3", exported(list(_attractors(rng)), ".flame"), ink_agreement, options.out)
    for file in options.files:
        tally(f"{file.name} read by both", read(file), ink_agreement, options.out)


if __name__ == "__main__":
    main()
