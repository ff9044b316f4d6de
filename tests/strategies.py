"""Random systems for property tests."""

from hypothesis import strategies as st

from ifs_jax.systems import Julia, LSystem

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
julias = st.builds(
    Julia,
    c=points,
    iterations=st.integers(1, 500),
    zoom=st.floats(0.1, 10),
    centre=st.none() | points,
    palette=st.none() | st.lists(colours, min_size=1, max_size=4).map(tuple),
)
