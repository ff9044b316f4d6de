"""Times indexing and lookup with libraries of several sizes: python -m benchmarks.library_size [SIZE ...]"""

import argparse
import dataclasses
import os
import tempfile
import time

import numpy as np

from benchmarks.judging import is_right
from benchmarks.varied_pictures.lines import line_picture, mutant
from ifs_jax.families.lsystem import catalogue
from ifs_jax.families.lsystem.library import as_entry
from ifs_jax.families.lsystem.search.fitter import Fitter
from ifs_jax.families.lsystem.search.index import Index
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.search.search import Breadth, search
from ifs_jax.formats.system_files import system_to_dict
from ifs_jax.pictures.boxes import candidate_regions
from ifs_jax.pictures.foreground import Separation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[20, 2000])
    parser.add_argument("--pictures", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    # Changed classics make a hard library: many entries are nearly the same figure.
    systems = [dataclasses.replace(mutant(rng), name=f"entry {number}") for number in range(max(options.sizes))]
    wanted = systems[: min(options.pictures, *options.sizes)]
    pictures = [line_picture(system, rng) for system in wanted]
    parts = [picture.crop(candidate_regions(picture)[0]) for picture in pictures]
    built_in = Index(catalogue.built_in())
    print(f"Built in: {len(built_in.known):,} known and {len(built_in.generated):,} generated drawings")
    print("| Entries | Drawings | Indexing, CPU s | Lookup, median CPU s | Right | Match |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as os.environ["IFS_JAX_CACHE"]:
        for size in options.sizes:
            started = time.process_time()
            index = Index([*map(as_entry, systems[:size])])
            rows, indexing = len(index.known), time.process_time() - started
            seconds, right, matches = [], 0, 0
            for system, part in zip(wanted, parts, strict=True):
                started = time.process_time()
                finding = search(Fitter(LineDrawing(Separation(part))), [], [index, built_in], Breadth())
                assert finding
                seconds.append(time.process_time() - started)
                right += is_right(system_to_dict(finding.system), system_to_dict(system))
                matches += finding.matches
            lookup = np.median(seconds)
            print(f"| {size:,} | {rows:,} | {indexing:.0f} | {lookup:.2f} | {right}/{len(parts)} | {matches} |")


if __name__ == "__main__":
    main()
