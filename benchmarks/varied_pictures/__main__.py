"""python -m benchmarks.varied_pictures KIND COUNT SEED FOLDER"""

import argparse
from pathlib import Path

from benchmarks.varied_pictures import write_cases
from benchmarks.varied_pictures.kinds import KINDS, draw_case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    for name, kind in (("count", int), ("seed", int), ("folder", Path)):
        parser.add_argument(name, type=kind)
    options = parser.parse_args()
    cases = ((f"{index:04}", draw_case(options.kind, options.seed, index)) for index in range(options.count))
    write_cases(cases, options.folder)


if __name__ == "__main__":
    main()
