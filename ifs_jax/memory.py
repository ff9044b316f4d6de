"""The refusal of work that would not fit in this machine's memory."""

import psutil

from ifs_jax.errors import InputError


def check_room(needed: float, work: str) -> None:
    """`needed` is in bytes, and `work` names what needs them."""
    if needed > (free := psutil.virtual_memory().available):
        raise InputError(f"{work} would take {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free")
