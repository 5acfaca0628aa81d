"""What a reader is told first, and that the tables below bear it out."""

import re
from collections import Counter
from datetime import timedelta

import pytest

from labtrust.audit.record import NEW_KEY_NOTE, Input
from labtrust.findings import Measure
from labtrust.report.overview import STATES
from labtrust.report.text import summary_lines
from tests.report.pages import Element, html, markdown
from tests.report.records import (
    NOW,
    attested,
    check,
    finding,
    oversight,
    record,
    scenario,
    study,
    study_record,
    waiver,
    with_tests,
)

SHORT = [finding(bundle=f"runs/{n}", reviewer="Dr Osei") for n in range(13)]


def terminal(run):
    return Element("", {}, [" ".join(summary_lines(run))])


def mixed(name="triage"):
    attestations = attested()
    checks = {
        "integrity": check("unproven", finding("signer_unknown", outcome="unproven")),
        "shacl": check("waived", finding("value_missing", waiver=0)),
        "negative_proof": check(),
        "temporal_oversight": oversight("fail", *SHORT[:7], exempt=5),
        **dict.fromkeys(attestations, check()),
    }
    return scenario(
        name,
        checks,
        bundles=45,
        left_out=["risk_level"],
        attestations=attestations,
        waivers=[waiver(), waiver("unused"), waiver("unused")],
        unsigned_files=["a", "b", "c"],
        unread_files=["d", "e"],
        inputs=[Input("a", "evidence", "0" * 64)],
    )


def counts(text, words):
    found = re.findall(rf"([\d,]+) ({'|'.join(sorted(words, key=len, reverse=True))})", text)
    return Counter({word: int(count.replace(",", "")) for count, word in found})


@pytest.mark.parametrize(
    "run", [record(mixed()), record(mixed(), mixed("b"), scenario("c")), record(*study())]
)
def test_every_count_on_the_first_screen_is_that_of_the_tables_below(run):
    page = html(run)

    def first(name):
        return " ".join(it.text for it in page.all(f"#first-{name}"))

    words = {state: word.lower() for state, (word, _, _) in STATES.items()}
    words["expected_fail"] = "failed as expected"
    del words["not_applicable"]
    cells = [cell for it in page.all(".grid") or page.all(".results") for cell in it.all(".cell")]
    checks = Counter(words[s] for cell in cells for s in words if f".{s}" in cell.names)
    assert counts(first("checks"), words.values()) == checks
    assert counts(first("checks"), ["checks"])["checks"] == checks.total()

    clauses = Counter(cell.text for it in page.all(".clauses") for cell in it.all(".cell"))
    assert (
        f"{clauses['Not examined']} clauses of laws and standards, of the {clauses.total()} listed"
        in first("unexamined")
    )
    del clauses["Not examined"]
    assert counts(first("clauses"), clauses) == clauses

    waivers = Counter(badge.text for it in page.all(".waivers") for badge in it.all(".badge"))
    assert counts(first("waivers"), ["used", "unused", "expired"]) == waivers
    files = [counts(first(name), ["file"])["file"] for name in ("unexamined", "signatures")]
    assert [n for n in files if n] == [len(it.all("li")) for it in page.all(".files")]
    assert counts(first("examined"), ["bundle"])["bundle"] == sum(s.bundles for s in run.scenarios)

    for link in (link for it in page.all("#first-wrong") for link in it.all("a")):
        for group in page.target(link).all(".group"):
            said = group.one("h4").text.partition(" ")[2]
            assert said in first("wrong")
            assert int(re.search(r"\d+", said)[0]) == len(group.all("tr")) - 1


@pytest.mark.parametrize("render", [html, markdown])
def test_a_failure_has_a_plain_title_and_a_sentence(render):
    checks = {"temporal_oversight": oversight("fail", *SHORT), "ward_rule": check("fail", SHORT[0])}
    page = render(record(scenario(checks=checks)))
    for said in ("Human oversight", "13 of 40 decisions were reviewed for less than 300 s."):
        assert page.says(said)
    assert page.says("Ward rule")
    assert page.says("Dr Osei")


def test_no_raw_evidence_is_dumped():
    evidence = {"signature_valid": False, "vocabulary": None}
    unknown = check("unproven", finding("signer_unknown", outcome="unproven"), evidence=evidence)
    page = html(record(scenario(checks={"integrity": unknown})))
    assert page.says("no key is trusted for the signer, so the signature cannot be verified")
    assert not any(map(page.says, ("signature_valid", "vocabulary null")))


@pytest.mark.parametrize("render", [html, markdown, terminal])
def test_no_crowd_of_notes_hides_what_oversight_left_out(render):
    checks = {"temporal_oversight": oversight(skipped=["time", "source"], exempt=60)}
    exempt = "60 decisions were exempt from review, because decision is approve."
    page = render(record(scenario(checks=checks, notes=[*map(str, range(300)), exempt])))
    parts = "review time, sources opened" if render is html else "time, source"
    assert page.says(f"These parts of oversight were not required: {parts}.")
    assert page.text.count(exempt) == 1


@pytest.mark.parametrize("render", [html, markdown, terminal])
def test_a_period_is_not_claimed_for_bundles_whose_dates_are_unverified(render):
    run = record(scenario(bundles=40, bundles_with_unverified_dates=38), since=NOW - timedelta(1))
    said = "2 in the period from 2027-01-01 09:00:00 UTC, and 38 kept only because"
    assert render(run).says(said)


@pytest.mark.parametrize("render", [html, markdown])
def test_what_a_pass_would_show_leaves_out_the_parts_that_were_not_required(render):
    def page(*skipped):
        return render(record(scenario(checks={"temporal_oversight": oversight(skipped=skipped)})))

    assert page("person").says("it shows less, since these were not required: a named reviewer.")
    assert not page().says("it shows less")


@pytest.mark.parametrize(("render", "said"), [(html, "ask for ran"), (markdown, "run is complete")])
def test_a_check_that_could_not_read_its_evidence_is_not_said_to_have_run(render, said):
    assert render(record(scenario(checks={"shacl": check("fail")}))).says(said)
    assert not render(record(scenario(checks={"shacl": check("error")}))).says(said)


def test_what_is_wrong_lists_the_failures_and_no_waived_check():
    checks = {"shacl": check("fail", finding()), "fairness": check("waived", finding(waiver=0))}
    page = html(record(scenario(checks=checks, waivers=[waiver()]), scenario("other")))
    assert page.one("#first-checks").text.startswith("3 checks: 1 fail")
    assert [link.text for link in page.one("#first-wrong").all("a")] == ["Form of the records"]


def test_one_scenario_that_left_a_check_out_makes_the_run_incomplete():
    page = html(record(scenario(left_out=["shacl"]), scenario("other")))
    assert (page.one("#verdict").text, page.says("ask for ran")) == ("INCOMPLETE", False)


def test_unsigned_files_are_excused_only_if_all_are_in_negative_controls():
    control = scenario("a", {"integrity": check("expected_fail")}, unsigned_files=["a.ttl"])
    real = scenario("b", {"integrity": check("fail")}, unsigned_files=["b.ttl"])
    assert html(record(control)).says("covers 1 file, all in 1 negative control.")
    assert html(record(control, real)).says("covers 2 files.")


def test_tests_are_counted_and_are_not_called_a_study():
    page = html(with_tests(2))
    assert page.one("h1").text == "triage and 2 tests"
    assert page.one("header").says("2 tests: In policy, but not asked for: Form of the records.")
    assert page.one(".controls").says("Expected, because the test expects it to fail. 2 tests: ")
    assert terminal(with_tests(2)).says("2 test_a_lapse_is_caught[fault0-review_too_short]")


def test_the_first_screen_counts_waived_findings():
    found = check("fail", finding(), finding(waiver=0), finding(waiver=0))
    run = record(scenario(checks={"temporal_oversight": found}, waivers=[waiver()]))
    assert html(run).one("header").says("1 used for 2 findings.")


def test_fractions_of_a_second_are_shown_only_to_tell_two_times_apart():
    def shown(second):
        message = f"at 2027-01-02T09:00:01.25+00:00, before 2027-01-02T09:00:0{second}.5+00:00"
        return html(record(scenario(checks={"shacl": check("fail", finding(message=message))})))

    assert shown(1).says("at 2027-01-02 09:00:01.25 UTC, before 2027-01-02 09:00:01.5 UTC")
    assert shown(2).says("at 2027-01-02 09:00:01 UTC, before 2027-01-02 09:00:02 UTC")


def test_a_key_that_was_made_during_the_run_is_told_beside_the_verdict():
    run, said = record(scenario(), notes=[NEW_KEY_NOTE]), "was made during it"
    assert html(run).one(".verdict").says(said)
    assert markdown(run).all("p")[0].says(said)
    assert terminal(run).says(said)


@pytest.mark.parametrize("render", [html, markdown])
def test_no_key_is_called_trusted_where_no_signature_was_checked(render):
    page = render(record(scenario(checks={"fairness": check()}, trust="signers.yaml")))
    assert page.says("No signature was checked")
    assert not page.says("Trusted keys")


def test_tables_are_not_blamed_for_having_no_envelopes():
    tables = scenario(packed_whole=["a.csv"], not_requested=["shacl", "risk_level"])
    page = html(record(tables))
    assert page.says("but not asked for: Form of the records.")
    assert page.says("Cannot run on tables or traces: Declared risk level.")
    assert not page.one(".meaning").says("envelope")


@pytest.mark.parametrize("render", [html, markdown])
def test_a_study_gives_its_axes_effects_and_reasons(render):
    page = render(record(*study(), studies=[study_record()]))
    effects = page.text.index("+41.3 (+30 to +52.5)")
    assert effects < page.text.index("cond_15")
    for said in ("It is log_granularity.", "Expected, because logging is minimal."):
        assert page.says(said)
    assert page.says("No episode put log_granularity to the test")
    assert not page.says("log_granularity_minimal_load")
    row = next(it for it in page.all("tr") if it.text.startswith("cond_3"))
    assert [cell.text for cell in row.all("td") if cell.text != "cond_3"][:2] == ["minimal", "1"]


@pytest.mark.parametrize("render", [html, markdown])
def test_measures_are_shown_on_a_pass_too(render):
    measures = [
        Measure("impact_ratio", 0.7996, {"race": "B", "stage": "ai"}, 0.49, 1.1, 3696, 0.8),
        Measure("impact_ratio", 0.3, {"race": "C", "stage": "ai"}, 0.1, 0.9, 12),
        Measure("selection_rate", None, {"race": "(too small to show)", "stage": "final"}),
        Measure("agreement", 0.953, {}, 0.94, 0.96, 900),
        Measure("own_figure", float("inf"), low=-2, high=1234.5),
    ]
    page = render(record(scenario(checks={"fairness": check(measures=measures)})))
    for said in (
        *("Impact ratio, as the AI decided", "race: B", "0.7996", "0.49 to 1.10", "3,696"),
        *("under the minimum 0.80", "not judged", "Favourable outcomes, after review"),
        *("no value", "95.3%", "94.0% to 96.0%", "Own figure", "-2 to 1,234"),
    ):
        assert page.says(said)


def test_a_crowd_of_reviewers_does_not_hide_the_one_with_a_finding():
    measures = [Measure("agreement", 0.9, {"reviewer": f"r{n}"}) for n in range(500)]
    result = check("fail", finding("rarely_disagrees", subject="r499"), measures=measures)
    table = html(record(scenario(checks={"reviewer_behaviour": result}))).one(".measure")
    assert table.says("r499")
    assert table.says("Showing 40 of 500")
