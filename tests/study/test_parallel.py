import os
import sys
from itertools import count, islice

import pytest

from labtrust.audit.parallel import IN_FLIGHT_PER_WORKER, ordered_map
from labtrust.errors import InputError


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_come_in_order_and_few_items_are_read_ahead(jobs):
    endless = count()
    assert list(islice(ordered_map(str, endless, jobs), 30)) == [str(n) for n in range(30)]
    assert next(endless) <= 30 + IN_FLIGHT_PER_WORKER * jobs


def test_a_workers_error_arrives_in_its_turn():
    results = ordered_map(int, ["1", "two", "3"], jobs=2)
    assert next(results) == 1
    with pytest.raises(ValueError, match="'two'"):
        next(results)


def test_a_dead_worker_is_an_error_and_not_a_hang():
    with pytest.raises(InputError, match="a worker process died"):
        list(ordered_map(os._exit, [1], jobs=2))


@pytest.mark.parametrize(
    ("where", "message"),
    [({"jobs": 0}, "1 or more"), ({"jobs": 2, "cluster": "unused"}, "not both")],
)
def test_impossible_settings_are_refused(where, message):
    with pytest.raises(InputError, match=message):
        ordered_map(str, [], **where)


def test_a_cluster_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pytest-labtrust\[cluster\]"):
        list(ordered_map(str, [1], cluster="unused"))
