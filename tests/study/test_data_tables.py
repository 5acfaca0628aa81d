import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from labtrust.errors import InputError
from labtrust.lab.controls import AXES
from labtrust.study.data_tables import data_tables, pareto_front
from labtrust.study.outcomes import Outcomes
from labtrust.study.table import Table
from tests.study.studies import invented, read, table_rows

SPREADS = {
    name: f"{name}_mean,{name}_std,{name}_se"
    for name in ("throughput", "trust_cost", "p95_tat", "critical_compliance")
}
HEADERS = {
    "throughput_vs_violations": "condition_id,{throughput},violations_total",
    "trust_cost_vs_p95_tat": "condition_id,{trust_cost},{p95_tat}",
    "violations_by_invariant_id": "invariant_id,count",
    "blocked_by_reason_code_top10": "reason_code,count",
    "critical_compliance_by_condition": "condition_id,{critical_compliance}",
    "summary": "condition_id,condition_label,{throughput},violations_total,"
    "violations_mean_per_episode,{trust_cost},{p95_tat},{critical_compliance},n_episodes,"
    "p50_tat_mean,on_time_rate_mean,steps_mean,tool_selection_errors_rate_mean",
}
TWO_AXES = {"dual_approval": ["on", "off"], "load": [1, 2, 3]}


def effect_rows(folder, metric="throughput"):
    rows = (row for row in table_rows(folder, "effects") if row["metric"] == metric)
    return {(row["kind"], row["axis"], row["level"], row["by_level"]): row for row in rows}


def test_columns_are_those_that_existing_scripts_read():
    tables = data_tables(Outcomes.read(invented(lambda *_: {})))
    for name, header in HEADERS.items():
        assert tables[name].csv().partition("\n")[0] == header.format(**SPREADS)


def test_the_summary_has_sample_deviations_and_leaves_missing_values_empty():
    def metrics(_, n):
        return {
            "throughput": [2, 4, 4, 10][n],
            "p95_turnaround_s": [None, 30, None, None][n],
            "critical_communication_compliance_rate": None,
            "violations_by_invariant_id": {"INV-A": n, "INV-B": 1},
        }

    row = table_rows(invented(metrics, episodes=4), "summary")[0]
    found = [float(row[f"throughput_{part}"]) for part in ("mean", "std", "se")]
    assert found == pytest.approx([5, 12**0.5, 3**0.5])
    assert (row["violations_total"], row["violations_mean_per_episode"]) == ("10", "2.5")
    assert (row["p95_tat_mean"], row["p95_tat_se"]) == ("30.0", "")
    assert (row["critical_compliance_mean"], row["n_episodes"]) == ("", "4")


def test_only_the_ten_commonest_reasons_are_kept_and_ties_go_by_name():
    counts = {f"R{n:02}": max(n, 5) for n in reversed(range(12))}
    folder = invented(lambda *_: {"blocked_by_reason_code": counts})
    rows = table_rows(folder, "blocked_by_reason_code_top10")
    assert [int(row["reason_code"][1:]) for row in rows] == [11, 10, 9, 8, 7, 6, 0, 1, 2, 3]
    assert rows[0]["count"] == "44"


@pytest.mark.parametrize("paired", [True, False])
def test_planted_effects_are_recovered(paired):
    def metrics(setup, n):
        dual = setup.dual_approval == "on"
        return {"throughput": 100 * n + 10 * setup.load - 3 * dual * setup.load}

    rows = effect_rows(invented(metrics, ablations=TWO_AXES, episodes=3, paired_workload=paired))
    differences = {key: float(row["difference"]) for key, row in rows.items()}
    assert differences["main", "dual_approval", "on", ""] == -6
    assert differences["main", "load", "3", ""] == 17
    assert differences["interaction", "dual_approval", "on", "3"] == -6
    assert differences["conditional", "dual_approval", "on", "3"] == -9
    assert differences["conditional", "load", "2", "off"] == 10
    assert float(rows["interaction", "dual_approval", "on", "3"]["ratio"]) == 3
    assert float(rows["conditional", "load", "2", "off"]["ratio"]) == pytest.approx(120 / 110)
    main = rows["main", "dual_approval", "on", ""]
    assert (main["baseline"], main["n"], main["conditions"]) == ("off", "3", "6")
    assert main["design"] == ("paired" if paired else "unpaired")
    assert (float(main["ci_high"]) < 0) == paired, "only pairing removes the episodes' own spread"


def test_a_control_that_nothing_tested_is_marked():
    def metrics(setup, _):
        return {"control_challenges": dict.fromkeys(AXES, int(setup.load == 3))}

    rows = effect_rows(invented(metrics, ablations=TWO_AXES))
    idle = rows["conditional", "dual_approval", "on", "1"]
    assert idle["exercised"] == "no"
    assert "dual_approval was never exercised" in idle["note"]
    assert rows["main", "dual_approval", "on", ""]["exercised"] == "yes"
    assert rows["main", "load", "2", ""]["exercised"] == ""


def test_nested_metrics_have_effects_too():
    folder = invented(
        lambda setup, _: {"sec": {"id": "x", "hits": int(setup.trust_skeleton == "on")}}
    )
    (row,) = effect_rows(folder, "sec.hits").values()
    assert row["difference"] == "1.0"


def test_a_missing_condition_is_skipped_and_biases_no_effect():
    folder = invented(lambda setup, _: {"throughput": 100 * setup.load}, ablations=TWO_AXES)
    shutil.rmtree(folder / "results/cond_5")
    assert len(table_rows(folder, "summary")) == 5
    main = effect_rows(folder)["main", "dual_approval", "on", ""]
    assert (main["difference"], main["conditions"]) == ("0.0", "4")
    assert "left out" in main["note"]
    assert Outcomes.read(folder).warnings == [
        "Incomplete: there are no results for 1 of 6 conditions (cond_5)."
    ]


@given(st.lists(st.tuples(*[st.sampled_from([0.0, 1.0, 2.0, 3.0, float("nan")])] * 2)))
def test_the_front_is_the_points_that_none_beats(points):
    def beats(one, other):
        return one != other and one[0] <= other[0] and one[1] <= other[1]

    valued = {at: point for at, point in enumerate(points) if sum(point) >= 0}
    unbeaten = [at for at in valued if not any(beats(one, valued[at]) for one in valued.values())]
    assert sorted(pareto_front([x for x, _ in points], [y for _, y in points])) == unbeaten


def test_more_throughput_is_better_and_less_of_the_rest():
    def metrics(setup, _):
        return {
            "throughput": setup.load,
            "approver_minutes": setup.load,
            "wrong_results_released": abs(setup.load - 2),
        }

    rows = table_rows(invented(metrics, ablations={"load": [1, 2, 3]}), "pareto_front")
    assert [tuple(row.values()) for row in rows] == [
        ("throughput_vs_violations", "cond_2"),
        ("trust_cost_vs_p95_tat", "cond_0"),
        ("harm_vs_turnaround", "cond_1"),
    ]


@pytest.mark.parametrize(
    "text", ["a|b", "<b>x</b>", "[x](y)", "*x* _y_ `z`", "a_b_c __d__", "&amp; \\", "~~x~~"]
)
def test_text_stays_text_in_markdown(text):
    tokens = MarkdownIt("js-default").parse(Table(["label"], [[text]]).markdown())
    (_, cell) = (token.children for token in tokens if token.type == "inline")
    assert [(token.type, token.content) for token in cell] == [("text", text)]


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers():
    table = Table(["a", "b", "c", "d"], [["=SUM(A1)", "x,y", -1.5, None]])
    assert table.csv() == 'a,b,c,d\n\'=SUM(A1),"x,y",-1.5,\n'
    assert table.markdown().endswith("| -1.50 | \N{EM DASH} |\n")


def test_files_that_an_editor_saved_again_read_the_same():
    folder = invented(lambda _, n: {"throughput": n})
    before = table_rows(folder, "summary")
    for path in (*folder.rglob("*.json"), folder / "conditions.jsonl"):
        path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert table_rows(folder, "summary") == before


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("manifest.json", {"format": 2}, "format 2 is newer than this release reads"),
        ("manifest.json", {"condition_ids": ["cond_0", "../x"]}, "condition_ids.1"),
        ("manifest.json", {"condition_labels": []}, "a label and two hashes for each"),
        ("manifest.json", {"condition_ids": ["cond_1", "cond_0"]}, "are not the manifest's"),
        ("results/cond_0/results.json", {"episodes": []}, "expected 2 episodes, found 0"),
        (
            "results/cond_0/results.json",
            {"episodes": [{"seed": 1, "metrics": {}}] * 2},
            "not a lab",
        ),
    ],
)
def test_a_damaged_folder_gets_one_message(file, change, message):
    path = invented(lambda *_: {}) / file
    path.write_text(json.dumps(read(path) | change))
    with pytest.raises(InputError, match=message):
        Outcomes.read(Path("invented"))


def test_a_folder_in_the_first_format_still_opens():
    sample = Path(__file__).with_name("format_1")
    assert Outcomes.read(sample).warnings == []
    assert [row["condition_id"] for row in table_rows(sample, "summary")] == ["cond_0", "cond_1"]
