"""Random systems for property tests."""

from hypothesis import strategies as st

from ifs_jax.families.affine.system import Affine
from ifs_jax.families.escape_time.system import Julia, Mandelbrot, Shading
from ifs_jax.families.lsystem.system import LSystem

colours = st.integers(0, 0xFFFFFF).map("#{:06x}".format)
points = st.complex_numbers(max_magnitude=2, allow_subnormal=False)
words = st.text("FFfAB+-|![[]", max_size=7)

lsystems = st.builds(
    LSystem,
    axiom=words,
    rules=st.dictionaries(st.sampled_from("FfAB"), words),
    angle=st.floats(-180, 180),
    iterations=st.integers(0, 4),
    draw=st.sampled_from(["F", "FA"]),
    move=st.sampled_from(["", "f"]),
    name=st.text(max_size=5),
    mirror=st.booleans(),
    centre=points,
    ink=colours,
)
palettes = st.lists(colours, min_size=1, max_size=4).map(tuple)
shadings = st.builds(Shading, st.sampled_from(["angle", "edge"]), st.floats(-5, 0), st.floats(1, 5), palettes)
mandelbrots = st.builds(Mandelbrot, centre=st.none() | points, inside=st.none() | shadings)
julias = st.builds(
    Julia,
    c=points,
    iterations=st.integers(1, 500),
    zoom=st.floats(0.1, 10),
    centre=st.none() | points,
    palette=st.none() | palettes,
    outside=st.none() | shadings,
    c_error=st.none() | st.floats(1e-7, 1e-2),
)

# No such matrix lengthens anything, since its entries' squares sum to less than 1.
_entries, _shifts = st.floats(-0.49, 0.49), st.floats(-1000, 1000)
_six = (_entries, _entries, _entries, _entries, _shifts, _shifts)
affines = st.builds(
    Affine,
    maps=st.one_of(st.lists(st.tuples(*_six, *last), min_size=1, max_size=4) for last in ((), (st.floats(0.01, 9),))),
    name=st.text(max_size=5),
    view=st.none() | st.tuples(st.floats(0.5, 3), _entries, _entries, st.floats(-3, -0.5), _entries, _entries),
    aspect=st.floats(0.2, 5),
    points=st.none() | st.integers(1, 1000),
    opacity=st.floats(0.01, 1),
    iterations=st.none() | st.integers(0, 3),
    dot=st.floats(0, 0.1),
    ink=colours | palettes,
)
