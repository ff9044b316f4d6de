"""Pictures with known answers in many looks, drawn by other programs than the package's renderers."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image

# The true system, and its picture.
Case = tuple[dict[str, Any], Image.Image]


def write_cases(named_cases: Iterable[tuple[str, Case]], folder: Path) -> None:
    """A PNG for each case, and truth.json for all of them."""
    folder.mkdir(parents=True, exist_ok=True)
    truth = []
    for name, (system, picture) in named_cases:
        picture.save(folder / f"{name}.png")
        truth.append({"picture": f"{name}.png", "system": system})
    (folder / "truth.json").write_text(json.dumps(truth, indent=1))
