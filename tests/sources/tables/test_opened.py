"""What people type in a column of what they opened."""

import pytest

from labtrust.rules.policy import Policy
from labtrust.sources.tables.cases import ReviewReader

SOURCES = [
    *("claim form", "credit score", "discharge summary", "Model 3 invoice", "Ai Tanaka payslip"),
    *("No. 123 invoice", "Invoice no 4", "doc_0", "records", "3", "EMAIL", "Thai passport"),
    "payslip and AI summary",
]
NO_SOURCE = [
    *("AI summary", "claim_ai_summary.pdf", "the model's explanation", "GPT-4 answer", "AI"),
    *("AI-generated notes", "summary by A.I.", "auto-generated report", "Scores", "Risk Band"),
    *("model version", "no documents opened", "didn't open any files", "0 docs", "No", "0"),
    *("n/a", "FALSE", "[]", ""),
]
UNCLEAR = [
    *("not recorded", "no payslip", "payslip not opened", "none (phone call)", "unknown", "TBC"),
    *("AI inputs", "model risk score", "AI summary of payslip and ID", "AI score; ?", "#REF!"),
]


def sources(cell):
    return ReviewReader(Policy(), "risk_band").read("", [None] * 5 + [cell]).sources


def test_a_name_is_a_source_unless_it_reads_as_the_ais_output_or_as_nothing():
    expected = {cell: (cell,) for cell in SOURCES}
    expected |= dict.fromkeys(NO_SOURCE, ()) | dict.fromkeys(UNCLEAR)
    assert {cell: sources(cell) for cell in expected} == expected


@pytest.mark.parametrize("cell", ["AI summary; payslip", "['payslip', 'no ID']", "payslip|payslip"])
def test_one_source_among_other_names_is_enough(cell):
    assert sources(cell) == ("payslip",)
