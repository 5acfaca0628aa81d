"""report.html as headless Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
import unicodedata

import pytest

from labtrust.findings import Measure
from labtrust.report.html import report_html
from labtrust.rules.policy import Policy
from tests.report.pages import Page
from tests.report.records import (
    check,
    many_bundles,
    record,
    saying,
    study,
    study_record,
    with_tests,
)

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
    const box = element => element.getBoundingClientRect(), width = page.documentElement.clientWidth;
    const measured = {
      title: document.title,
      scripts: page.scripts.length,
      header_bottom: box(page.querySelector("header")).bottom,
      overflow: page.documentElement.scrollWidth - width,
      past_the_edge: all("td, th, svg, img").filter(e => box(e).right > width + 1).length,
      cut_off: all("td, th").filter(e => e.scrollWidth > e.clientWidth + 1).length,
      height: page.documentElement.scrollHeight,
      verdict: page.querySelector("#verdict").innerText,
      paper: getComputedStyle(page.body).backgroundColor,
      colours: [...new Set(all("td.cell").map(e => getComputedStyle(e).backgroundColor))].length,
      image_widths: all("img").map(image => image.naturalWidth),
      bars: all("svg rect").filter(e => box(e).width > 0).length,
      links: all("a").length,
    };
    measured.dead_links = all("a").map(link => link.getAttribute("href")).filter(href => {
      const target = page.getElementById(href.slice(1));
      target?.scrollIntoView();
      return !target || !box(target).height || box(target).top >= frame.contentWindow.innerHeight;
    });
    return [frame.name, measured];
  })));
</script>"""


def chromium(folder, *arguments):
    flags = ["--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={folder}/profile"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium does not start as root without it
    command = [CHROMIUM, *flags, *OFFLINE, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def measured(folder, pages, width, *arguments):
    frames = "".join(
        f'<iframe name="{name}" width="{width}" height="720" srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items()
    )
    (folder / "measure.html").write_text(f'<meta charset="utf-8">{MEASURE}{frames}', "utf-8")
    shown = chromium(folder, *arguments, "--dump-dom", (folder / "measure.html").as_uri())
    return json.loads(re.search("<pre>(.*?)</pre>", shown)[1])


def runs(folder):
    (folder / "figure.svg").write_text(FIGURE)
    conditions = [s.model_copy(update={"figures": ["figure.svg"]}) for s in study()]
    large = many_bundles(10_000)
    ratios = [Measure("impact_ratio", 0.5, {"group": str(n)}, 0.4, 0.6, 90, 0.8) for n in range(9)]
    large.scenarios[0].checks["fairness"] = check(measures=ratios)
    return {"study": record(*conditions, studies=[study_record()]), "large": large}


def test_on_a_wide_screen(tmp_path):
    every = runs(tmp_path) | {"markup": saying(MARKUP), "jenkins": saying("a")}
    every |= {"few_tests": with_tests(5), "many_tests": with_tests(9)}
    pages = {name: report_html(run, tmp_path, Policy()) for name, run in every.items()}
    # Without its own policy, so that it is the escaping that is tested.
    pages["markup"] = pages["markup"].replace(OWN_POLICY, "")
    pages["jenkins"] = pages["jenkins"].replace(OWN_POLICY, JENKINS_POLICY)
    seen = measured(tmp_path, pages, 1280)

    verdicts = [seen[name]["verdict"] for name in ("study", "large", "jenkins")]
    assert verdicts == ["PASSED", "FAILED", "FAILED"]
    assert {(page["title"], page["scripts"]) for page in seen.values()} == {("quiet", 0)}
    assert all(page["links"] > 8 and page["dead_links"] == [] for page in seen.values())
    for page in (seen[name] for name in ("study", "large", "few_tests", "many_tests")):
        assert page["header_bottom"] < 720
        assert (page["overflow"], page["cut_off"], page["paper"]) == (0, 0, "rgb(255, 255, 255)")
        assert page["past_the_edge"] == 0
        assert page["height"] < 12_000
    assert seen["study"]["image_widths"] == [40]
    assert seen["jenkins"]["colours"] >= 3
    assert seen["jenkins"]["bars"] > 0


def test_on_a_phone_in_dark_mode(tmp_path):
    every = runs(tmp_path) | {"long": saying("did:hospital:" + "x" * 90)}
    pages = {name: report_html(run, tmp_path, Policy()) for name, run in every.items()}
    assert "width=device-width" in pages["long"]
    seen = measured(tmp_path, pages, 390, "--blink-settings=preferredColorScheme=0")
    for page in seen.values():
        assert (page["overflow"], page["past_the_edge"], page["cut_off"]) == (0, 0, 0)
        assert (page["paper"], page["dead_links"]) == ("rgb(20, 23, 27)", [])


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_everything_prints_and_no_heading_ends_a_sheet(tmp_path):
    both = runs(tmp_path)
    scenarios = [*both["study"].scenarios, *both["large"].scenarios, *saying("odd").scenarios]
    page = Page(report_html(record(*scenarios, studies=[study_record()]), tmp_path, Policy()))
    file, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    file.write_text(page.source, "utf-8")
    chromium(tmp_path, "--no-pdf-header-footer", f"--print-to-pdf={pdf}", file.as_uri())
    printed = subprocess.run(["pdftotext", "-raw", pdf, "-"], capture_output=True, check=True)
    sheets = [squeezed(it) for it in printed.stdout.decode().split("\f") if it.strip()]
    assert 2 <= len(sheets) <= 16

    cells = [squeezed(it.text) for it in page.all("td") if not it.all("svg")]
    assert [cell for cell in cells if cell not in "".join(sheets)] == []
    assert squeezed("Expected, because logging is minimal.") in "".join(sheets)
    headings = [it for tag in ("h2", "h3", "h4", "thead", ".lead") for it in page.all(tag)]
    for number, sheet in enumerate(sheets, 1):
        body = sheet.replace(f"{number}/{len(sheets)}", "")
        assert not body.endswith(tuple(filter(None, (squeezed(it.text) for it in headings))))


def squeezed(text):
    """Without what a line break adds or takes away."""
    return re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", text))
