"""What the options of `infer` mean together, for the command line and for Python."""

from ifs_jax.errors import InputError


def chosen_family(family: str | None, maps: int | None, edges: bool) -> str | None:
    """Some options are for one family alone, and so choose it."""
    for is_given, own, reason in (
        (edges, "lsystem", "edges are read as an L-system"),
        (maps is not None, "affine", "only affine systems have a number of maps"),
    ):
        if is_given and family not in (None, own):
            raise InputError(f"{reason}, so the family cannot be {family}")
        family = own if is_given else family
    return family
