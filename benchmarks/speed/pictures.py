"""Pictures for the timings of `infer`, drawn by other programs than the package's renderers."""

import matplotlib
import numpy as np
from PIL import Image

from benchmarks import reference
from benchmarks.varied_pictures import Case
from ifs_jax.families.escape_time.system import sample_julia


def paper_julia(rng: np.random.Generator, size: int = 512) -> Case:
    system = sample_julia(rng)
    counts, _ = reference.escape(reference.paper_plane(system.zoom), system.c, system.iterations)
    shades = matplotlib.colormaps["cubehelix"]((counts - counts.min()) / max(np.ptp(counts), 1), bytes=True)
    picture = Image.fromarray(shades).convert("RGB").resize((size, size))
    return {"family": "julia", "c": [system.c.real, system.c.imag]}, picture
