"""Which weights each phase starts from, and which a run ends with."""

import numpy as np
import orbax.checkpoint as ocp
import pytest

pytest.importorskip("tensorflow")

from toy_training import BEST, ERRORS, HEADS, SHAPES, best_weights, toy_config, train

from ifs_jax.formats.checkpoints import Checkpoints


@pytest.mark.parametrize("stops", [False, True], ids=["unbroken", "resumed at every step"])
def test_each_phase_starts_from_the_best_weights_and_goes_by_its_own_error(tmp_path, stops):
    # g2 improves, though never to the joint phase's figure. The affine head only ties, and g1 is best at its end.
    assert train(tmp_path, toy_config(), stops=stops) == 18 * stops
    assert best_weights(tmp_path) == BEST
    with Checkpoints(tmp_path) as checkpoints:
        assert checkpoints.restore(18, "optimiser", {"steps": np.int32(0)}) == {"steps": 18}


@pytest.mark.parametrize(("phase", "alone"), [("epochs", ""), ("g2_epochs", "g2")])
@pytest.mark.parametrize(("first_error", "best"), [(1.0, 0), (3.0, 2)])
def test_the_weights_that_a_run_starts_from_have_to_be_beaten(tmp_path, phase, alone, first_error, best):
    config = toy_config(**dict(start_from="earlier", epochs=0, g2_epochs=0, affine_epochs=0, g1_epochs=0) | {phase: 3})
    train(tmp_path, config, {alone: {0: first_error, 2: 2.0, 4: 4.0, 6: 4.0}})
    assert best_weights(tmp_path)["g2"] == best


def write_without_phases(workdir, checkpoints):
    """As version 0.1.0 did, which also gave no metrics to a checkpoint within an epoch."""
    options = ocp.CheckpointManagerOptions(best_fn=lambda metrics: metrics["validation_error"], best_mode="min")
    with ocp.CheckpointManager(workdir / "checkpoints", options=options) as manager:
        for step, (counts, error) in checkpoints.items():
            items = ocp.args.Composite(
                about=ocp.args.JsonSave({"version": 1, "model": {}}),
                variables=ocp.args.StandardSave(dict(zip(HEADS, map(np.array, np.float32(counts)), strict=True))),
                optimiser=ocp.args.StandardSave({"steps": np.array(step, np.int32)}),
            )
            manager.save(step, args=items, metrics=None if error is None else {"validation_error": error})


@pytest.mark.parametrize(
    ("latest", "expected"),
    [
        ({6: ((6, 6, 6), 0.4)}, {"g1": 2, "g2": 4, "affine": 2}),
        ({7: ((6, 7, 6), None)}, {"g1": 6, "g2": 10, "affine": 6}),
    ],
    ids=["between phases", "within the second"],
)
def test_checkpoints_that_name_no_phase_are_read_and_resumed(tmp_path, latest, expected):
    write_without_phases(tmp_path, {2: ((2, 2, 2), 0.001)} | latest)
    assert best_weights(tmp_path) == dict.fromkeys(SHAPES, 2)
    train(tmp_path, toy_config(affine_epochs=0, g1_epochs=0), {"g2": ERRORS["g2"] | {8: 2.0, 10: 1.0}})
    assert best_weights(tmp_path) == expected
