"""What is loaded from several files, and which faulty rows a period is told of."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from labtrust.sources.base import MissingEvidenceError, Scope
from labtrust.sources.kinds import open_source
from labtrust.sources.location import EvidencePaths
from labtrust.sources.tables.spec import ROW_CODES


def source(keys=None, **tables):
    """A table that is given as a list is saved as several files."""
    named = {}
    for key, texts in tables.items():
        for number, text in enumerate([texts] if isinstance(texts, str) else texts):
            Path(f"{key}{number}.csv").write_text(text)
        named[key] = {"file": f"{key}?.csv", **(keys or {}).get(key, {})}
    return closing(open_source(EvidencePaths.model_validate((keys or {}) | named), Path(), ""))


def test_every_column_is_kept_even_with_a_repeated_name_or_none():
    with source(decisions="id,outcome,note,Note,\n1,no,a,b,c\n") as tables:
        (case,) = tables.cases()
        database = tables.store.database
    assert list(case.columns) == ["id", "outcome", "note", "Note (2)", "column 5"]
    assert not database._folder.exists()


def test_a_table_of_no_usable_row_is_missing_evidence():
    with source(decisions="id,outcome\n1,\n") as tables, pytest.raises(MissingEvidenceError):
        len(tables)


def test_a_column_of_values_does_not_lend_its_neighbours_to_other_keys():
    with source(decisions="id,outcome,name,value\n1,no,Jo,2\n") as tables:
        assert [(it.at, it.truth) for it in tables.cases()] == [(None, None)]


def test_times_lack_seconds_only_if_those_of_every_file_do():
    rows = ["id,outcome,at,acted_at\n1,no,2025-03-03 09:00,2025-03-03 10:00\n"]
    rows += ["id,outcome,at,acted_at,truth\n2,no,2025-03-03 09:00:30,2025-03-03 09:00,no\n"]
    with source({"timezone": "UTC"}, decisions=rows) as tables:
        assert tables.decisions.without_seconds == {"acted_at"} and tables.decisions.has("truth")
        assert [it.acted_at[11:19] for it in tables.cases()] == ["10:00:00", "09:00:30"]


def test_either_zone_of_a_spec_says_what_an_abbreviation_means():
    zone = {"timezone": "America/Chicago"}
    for keys in (zone, {"decisions": zone}):
        with source(keys, decisions="id,outcome,at\n1,no,2025-02-03 10:00 CST\n") as tables:
            assert [it.at for it in tables.cases()] == ["2025-02-03T10:00:00-06:00"]


def test_rows_that_differ_conflict_unless_their_file_is_also_the_reviews():
    decisions = "id,outcome,band\n1,no,a\n1,no,b\n"
    with source(decisions=decisions, reviews="decision,verdict\n1,ok\n") as tables:
        assert [it.code for it in tables.findings("temporal_oversight")] == ["rows_conflict"]
        assert tables.findings("integrity") == []


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ({"since": 4}, {"late", "reviewed", "near", "no id"}),  # with no zone, `near` may be in it
        ({"until": 4}, {"early", "reviewed", "near", "no id"}),
    ],
)
def test_a_period_with_one_end_has_the_conflicts_of_its_own_cases(period, expected):
    days = {"early": "01 09:00", "reviewed": "01 09:00", "near": "03 23:00", "late": "09 09:00"}
    rows = [f"{id_},{outcome},2025-03-{day}\n" for id_, day in days.items() for outcome in "ab"]
    tables = {"decisions": "id,outcome,at\n" + "".join(rows), "groups": "id,sex\n,f\n"}
    with source(**tables, reviews="decision,end\nreviewed,2025-03-09 10:00\n") as opened:
        opened.narrow(Scope(**{k: datetime(2025, 3, day, tzinfo=UTC) for k, day in period.items()}))
        assert {it.subject or "no id" for it in opened.findings("fairness")} == expected


def test_reviewers_who_all_say_one_other_word_have_overridden():
    with source(decisions="id,outcome\n1,no\n", reviews="decision,outcome\n1,refer\n") as tables:
        assert tables.findings("temporal_oversight") == []


@pytest.mark.parametrize(
    ("keys", "joins", "has_codes"),
    [
        ({"prov": "a.ttl", "timezone": ""}, False, False),
        ({"prov": "a.ttl", "groups": "g.csv"}, True, True),
        ({"decisions": "d.csv", "reviews": "r.csv"}, False, True),
    ],
)
def test_only_evidence_with_tables_can_have_their_findings(keys, joins, has_codes):
    evidence = EvidencePaths.model_validate(keys)
    assert (evidence.joins_tables, ROW_CODES.keys() <= evidence.table_codes().keys()) == (
        joins,
        has_codes,
    )


def test_a_row_of_inputs_with_only_its_id_is_not_counted_as_one_with_fields():
    Path("read.jsonl").write_text('{"id": 1, "pay": 1}\n{"id": 2}\n{"id": 3, "rent": 1}')
    with source({"inputs": "read.jsonl"}, decisions="id,outcome\n1,a\n2,a\n3,a\n") as tables:
        classes = [(it.case.fields, size) for it, size in tables.alike([], Scope())]
    assert classes == [(("pay",), 2), (None, 1)]
