"""report.html as headless Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from labtrust.report.html import report_html
from labtrust.rules.policy import Policy
from tests.report.records import many_bundles, record, saying, study

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")

OFFLINE = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"),
)
OWN_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
JENKINS_POLICY = "default-src 'none'; img-src 'self'; style-src 'self'"
FIGURE = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">
<script>top.document.title = "ran"</script></svg>"""
MARKUP = '"><script>top.document.title="ran"</script><img src=x onerror=top.document.title="ran">'

# The report has no script, so a page around it does the measuring.
MEASURE = """<title>quiet</title><pre></pre><script>
onload = () => document.querySelector("pre").textContent = JSON.stringify(Object.fromEntries(
  [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = what => [...page.querySelectorAll(what)];
    return [frame.name, {
      title: document.title,
      scripts: page.scripts.length,
      header_bottom: page.querySelector("header").getBoundingClientRect().bottom,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      height: page.documentElement.scrollHeight,
      verdict: page.querySelector("#verdict").innerText,
      colours: [...new Set(all("td.cell").map(e => getComputedStyle(e).backgroundColor))].length,
      image_widths: all("img").map(image => image.naturalWidth),
      bars: all("svg rect").filter(e => e.getBoundingClientRect().width > 0).length,
    }];
  })));
</script>"""


def chromium(folder, *arguments):
    flags = ["--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={folder}/profile"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium does not start as root without it
    command = [CHROMIUM, *flags, *OFFLINE, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def test_on_screen(tmp_path):
    (tmp_path / "figure.svg").write_text(FIGURE)
    conditions = [s.model_copy(update={"figures": ["figure.svg"]}) for s in study()]
    runs = {"study": record(*conditions), "large": many_bundles(10_000), "markup": saying(MARKUP)}
    pages = {name: report_html(run, tmp_path, Policy()) for name, run in runs.items()}
    # Without its own policy, so that it is the escaping that is tested.
    pages["markup"] = pages["markup"].replace(OWN_POLICY, "")
    pages["jenkins"] = report_html(saying("a"), tmp_path, Policy()).replace(
        OWN_POLICY, JENKINS_POLICY
    )
    frames = "".join(
        f'<iframe name="{name}" width="1280" height="720" srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items()
    )
    (tmp_path / "measure.html").write_text(f'<meta charset="utf-8">{MEASURE}{frames}', "utf-8")
    shown = chromium(tmp_path, "--dump-dom", (tmp_path / "measure.html").as_uri())
    seen = json.loads(re.search("<pre>(.*?)</pre>", shown)[1])

    verdicts = [seen[name]["verdict"] for name in ("study", "large", "jenkins")]
    assert verdicts == ["PASSED", "FAILED", "FAILED"]
    assert {(page["title"], page["scripts"]) for page in seen.values()} == {("quiet", 0)}
    for page in (seen["study"], seen["large"]):
        assert page["header_bottom"] < 720
        assert page["overflow"] == 0
        assert page["height"] < 10_000
    assert seen["study"]["image_widths"] == [40]
    assert seen["jenkins"]["colours"] >= 3
    assert seen["jenkins"]["bars"] > 0


def test_ten_thousand_bundles_print_on_a_few_pages(tmp_path):
    page, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    page.write_text(report_html(many_bundles(10_000), tmp_path, Policy()), "utf-8")
    chromium(tmp_path, f"--print-to-pdf={pdf}", page.as_uri())
    assert 2 <= len(re.findall(rb"/Type /Page\b", pdf.read_bytes())) <= 10
