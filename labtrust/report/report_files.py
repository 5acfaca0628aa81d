"""Writing a run's reports."""

import re
from collections import Counter
from pathlib import Path

from labtrust.audit.record import RECORD_FILE, Record
from labtrust.files import write_file
from labtrust.report.check_descriptions import descriptions
from labtrust.report.findings_csv import write_findings
from labtrust.report.html import report_html
from labtrust.report.templating import environment
from labtrust.rules.policy import Policy

SUMMARY_FILE, HTML_FILE, CSV_FILE = "summary.md", "report.html", "findings.csv"
REPORT_FILES = (HTML_FILE, SUMMARY_FILE, CSV_FILE, RECORD_FILE)
MAX_LISTED_FILES = 200


def write_reports(record: Record, directory: Path, *policies: Policy) -> None:
    """The record is written last, so a run that has one has all its reports."""
    write_findings(record, directory / CSV_FILE)
    write_file(directory / HTML_FILE, report_html(record, directory, *policies))
    write_file(directory / SUMMARY_FILE, summary_markdown(record, directory))
    write_file(directory / RECORD_FILE, record.model_dump_json(indent=1) + "\n")


def summary_markdown(record: Record, directory: Path) -> str:
    template = environment(html=False).get_template("summary.md")
    text = template.render(
        record=record, descriptions=descriptions(record), files=_listing(directory)
    )
    return re.sub(r"\n{3,}", "\n\n", text)


def _listing(directory: Path) -> dict[str, int]:
    """Every file in the run or, when they are many, the folders that hold them, with a count."""
    found = {file.relative_to(directory).parts for file in directory.rglob("*") if file.is_file()}
    files = sorted(found | {(name,) for name in REPORT_FILES})
    for depth in range(max(map(len, files)), 0, -1):
        listing = Counter("/".join(parts[:depth]) + "/" * (len(parts) > depth) for parts in files)
        if len(listing) <= MAX_LISTED_FILES:
            break
    return listing
