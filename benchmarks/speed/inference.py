"""`ifs_jax.infer` in a warm process."""

import dataclasses
import io
from argparse import Namespace
from collections.abc import Iterator, Sequence

import jax
import numpy as np
from PIL import Image

import ifs_jax
from benchmarks.judging import is_right
from benchmarks.speed import ROOT, Row, duration, limit_row, timed
from benchmarks.speed.pictures import paper_julia
from benchmarks.varied_pictures import Case
from benchmarks.varied_pictures.kinds import KINDS, draw_case
from ifs_jax.backend import set_up_program

_EACH_KIND = 4


def _answered(cases: Sequence[Case]) -> tuple[list[float], str]:
    answers = [ifs_jax.infer(picture) for _, picture in cases]
    verdicts = [
        (is_right(each.to_dict()["system"], truth), each.verdict)
        for each, (truth, _) in zip(answers, cases, strict=True)
    ]
    right, wrong = sum(is_ for is_, _ in verdicts), verdicts.count((False, "match"))
    return [answer.seconds for answer in answers], f" ({right} of {len(cases)} right, {wrong} wrong `match`)"


def rows(options: Namespace) -> Iterator[Row]:
    set_up_program()
    rng = np.random.default_rng(options.seed)
    _answered([paper_julia(rng), *(draw_case(kind, 0, 0) for kind in KINDS)])
    for size in (256, 512):
        seconds, remark = _answered([paper_julia(rng, size) for _ in range(15)])
        yield limit_row(f"`infer`, paper-style Julia, {size} px, median", float(np.median(seconds)), 0.8, remark)
    seconds, remark = _answered([draw_case("classic", options.seed, index) for index in range(100, 121)])
    yield limit_row("`infer`, catalogue L-system in any look, median", float(np.median(seconds)), 1.5, remark)
    more, remark = _answered([draw_case(kind, options.seed, index) for kind in KINDS for index in range(_EACH_KIND)])
    yield Row("`infer`, every kind of picture, median", duration(float(np.median(more))) + remark)
    over = sum(each > 10 for each in seconds + more)
    yield limit_row("... the longest of these and the last row's", max(seconds + more), 10, f" ({over} over)")
    yield _recompilations()
    yield from _huge()


def _recompilations() -> Row:
    events: list[str] = []
    jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: events.append(event))
    for factor in (1, 0.83, 1.37):
        events[:] = events if factor > 1 else []
        for name in ("julia.png", "plant.png", "fern.png"):
            picture = Image.open(ROOT / "examples" / name).convert("RGB")
            ifs_jax.infer(picture.resize((round(factor * picture.width), round(factor * picture.height))))
    count = sum(event.endswith("jaxpr_to_mlir_module_duration") for event in events)
    return Row("Compilations for six pictures of new sizes", str(count), "", "none", count == 0)


def _huge() -> Iterator[Row]:
    julia = ifs_jax.Julia(-0.4 + 0.6j, 60).recoloured(["navy", "gold"])
    plant = dataclasses.replace(ifs_jax.load("Plant with side shoots"), line_width=0.002)  # type: ignore[arg-type]
    for label, system, kind in (("Julia set", julia, "JPEG"), ("plant", plant, "PNG")):
        usual, huge = io.BytesIO(), io.BytesIO()
        ifs_jax.render(system, 1000).save(usual, kind)
        ifs_jax.render(system, 7072).save(huge, kind)
        decoding = timed(lambda: Image.open(huge).load())  # noqa: B023
        seconds = [timed(lambda: ifs_jax.infer(Image.open(each))) for each in (usual, huge)]  # noqa: B023
        baseline = f"{duration(decoding)} to decode, {duration(seconds[0])} at 1 megapixel"
        yield Row(f"`infer`, a {label} of 50 megapixels, as {kind}", duration(seconds[1]), baseline)
