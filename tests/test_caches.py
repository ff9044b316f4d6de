"""A damaged cache costs only time."""

import runpy

import numpy as np
import pytest

from ifs_jax.families.lsystem import catalogue
from ifs_jax.families.lsystem.search.index import SignatureTable


def flipped(content):
    middle = len(content) // 3
    return content[:middle] + bytes(255 - byte for byte in content[middle : middle + 64]) + content[middle + 64 :]


DAMAGE = pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda content: content[:-99], flipped], ids=["empty", "cut", "flipped"]
)


@DAMAGE
def test_a_damaged_index_is_built_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("IFS_JAX_CACHE", str(tmp_path))
    whole = SignatureTable(grammars := catalogue.classics()[-1:]).spectra(slice(None))
    (file,) = tmp_path.glob("index/*")
    file.write_bytes(damage(content := file.read_bytes()))
    np.testing.assert_array_equal(SignatureTable(grammars).spectra(slice(None)), whole)
    assert len(file.read_bytes()) == len(content) and file.read_bytes() != damage(content)


@DAMAGE
@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_damaged_machine_code_is_compiled_again_and_kept(tmp_path, ending, damage):
    (source := tmp_path / "kernel.py").write_text(
        "from ifs_jax.compiling import compiled\ntwice = compiled(lambda x: 2 * x)"
    )

    def was_cached():
        twice = runpy.run_path(str(source), run_name="__main__")["twice"]
        assert twice(21) == 42
        return bool(twice.stats.cache_hits)

    assert not was_cached()
    (file,) = tmp_path.glob(f"__pycache__/*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert [was_cached(), was_cached()] == [False, True]
