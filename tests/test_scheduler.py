"""The scheduler by itself, on searches that only count."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ifs_jax.inference.scheduler import EFFORTS, Scheduler, Step, Task
from ifs_jax.inference.search import WIDE_STAGE


def endless(promise, cost=0.01, **options):
    return Task(itertools.repeat(Step(cost)), promise, **options)


def spent(tasks, effort):
    list(Scheduler(tasks).run(effort))
    return [task.spent for task in tasks]


def test_work_goes_by_the_root_of_the_promise_and_ends_with_the_effort():
    first, second = spent([endless(0.64), endless(0.16)], 10)
    assert (1 + first) / (1 + second) == pytest.approx(2, abs=0.01) and first + second == pytest.approx(10, abs=0.011)


def test_a_long_shot_gets_little_and_a_hopeless_search_nothing_though_effort_is_left():
    long_shot, *hopeless = spent([endless(0.01), endless(0.003), endless(0)], EFFORTS["normal"])
    assert 0 < long_shot < 1 and hopeless == [0, 0]


def test_a_search_that_loses_heart_makes_way_and_one_that_ends_is_left():
    fading = Task(itertools.chain([Step(0.5, promise=1e-4)], itertools.repeat(Step(0.5))), 1)
    assert spent([fading, Task(iter([Step(0.5)]), 1), endless(0.5, 0.5)], 3) == [0.5, 0.5, 2]


@pytest.mark.parametrize(("effort", "is_begun"), [("normal", False), ("deep", True)])
def test_only_deep_effort_pays_for_a_wide_stage(effort, is_begun):
    assert spent([Task(iter([Step(ahead=WIDE_STAGE), Step(1)]), 1)], EFFORTS[effort]) == [is_begun]


def test_a_search_that_settles_its_group_ends_only_its_rivals():
    tasks = [Task(iter([Step(settles=True), Step(1)]), 1, "a"), endless(0.5, 1, group="a"), endless(0.5, 1, group="b")]
    assert spent(tasks, 3) == [1, 0, 2]


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0.05, 2)), max_size=4), st.floats(0, 9), st.integers(0, 9))
def test_stopping_and_going_on_takes_the_same_steps(settings, lesser, count):
    def order(*runs):
        scheduler = Scheduler(endless(*setting, group=number) for number, setting in enumerate(settings))
        return [task.group for effort, most in runs for task, _ in itertools.islice(scheduler.run(effort), most)]

    assert order((lesser, None), (9, count), (9, None)) == order((9, None))
