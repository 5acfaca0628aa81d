from io import BytesIO
from itertools import combinations
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from labtrust.errors import InputError
from labtrust.lab.controls import AXES
from labtrust.study import plots
from labtrust.study.data_tables import data_tables
from labtrust.study.figure_list import FIGURES, HEADLINE_METRICS
from labtrust.study.figures.canvas import Text
from labtrust.study.figures.labels import Box, place_labels
from labtrust.study.figures.rendering import write_png
from labtrust.study.figures.svg import svg
from labtrust.study.outcomes import Outcomes
from labtrust.study.themes import THEMES
from tests.study.studies import invented

ALL_FIVE = {
    "trust_skeleton": ["on", "off"],
    "rbac": ["fine", "coarse"],
    "dual_approval": ["on", "off"],
    "log_granularity": ["full", "minimal"],
    "strict_signatures": [False, True],
}


def noisy(setup, n):
    random = Random(f"{setup}{n}")
    return {name: random.uniform(1, 3000) for name in HEADLINE_METRICS} | {
        "violations_by_invariant_id": {f"INV-{k}": random.randrange(900) for k in range(12)},
        "blocked_by_reason_code": {"TRANSPORT_CHAIN_OF_CUSTODY_BROKEN": n},
        "control_challenges": dict.fromkeys(AXES, 1) | {"strict_signatures": 0},
    }


def box_of(text):
    (x, y), height = text.at, text.size / 72
    start, end = -text.align * text.width, (1 - text.align) * text.width
    if text.upright:
        return Box(x - 0.8 * height, y + start, x + 0.2 * height, y + end)
    return Box(x + start, y - 0.2 * height, x + end, y + 0.8 * height)


def figures_of(folder):
    outcomes = Outcomes.read(folder)
    return plots.draw(data_tables(outcomes), plots.sheet_for(outcomes, THEMES["light"]))


def texts_by_figure(folder):
    found = {}
    for name, page in figures_of(folder).items():
        texts = [(it.words, box_of(it)) for it in page.shapes if isinstance(it, Text)]
        cut = [t for t, b in texts if min(b) < 0 or b.right > page.width or b.top > page.height]
        covered = [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.touches(other)]
        assert (name, cut, covered) == (name, [], [])
        found[name] = " ".join(text for text, _ in texts)
    return found


def test_a_bar_ends_over_the_tick_of_its_value_in_both_formats():
    counts = {"violations_by_invariant_id": {"INV-A": 25, "INV-B": 10}}
    page = figures_of(invented(lambda *_: counts))["violations_by_invariant_id"]
    drawn, picture = ElementTree.fromstring(svg(page)), BytesIO()
    write_png(page, picture)
    ticks = {it.text: float(it.get("x")) for it in drawn if it.get("text-anchor") == "middle"}
    bars = [it for it in drawn if it.get("fill") == THEMES["light"].main]
    for bar, total in zip(bars, ("100", "40"), strict=True):
        (left, top), _, (right, bottom), _ = (
            map(float, at.split(",")) for at in bar.get("points").split()
        )
        assert (left, right) == (ticks["0"], ticks[total])
        places = ((x * 150 / 72, (top + bottom) / 2 * 150 / 72) for x in (right - 2, right + 2))
        colours = ["#" + bytes(Image.open(picture).getpixel(at)).hex() for at in places]
        assert colours == [THEMES["light"].main, THEMES["light"].paper]


@pytest.mark.parametrize("scale", [1e-6, 1e7])
def test_very_small_and_very_large_values_keep_their_ticks_apart(scale):
    def metrics(setup, n):
        return dict.fromkeys(HEADLINE_METRICS, scale * (1 + n + len(setup.trust_skeleton)))

    assert "no value" not in texts_by_figure(invented(metrics))["effects_forest"]


def test_at_32_conditions_all_are_named_and_no_text_is_cut_or_covered():
    texts = texts_by_figure(invented(noisy, ablations=ALL_FIVE))
    assert list(texts) == list(FIGURES)
    last = "31: dual off, log minimal, rbac coarse, strict true, trust off"
    assert sum(last in text for text in texts.values()) == 6
    assert "strict_signatures: true vs false (never exercised)" in texts["effects_forest"]
    assert "Unpaired differences" in texts["effects_forest"]


def test_figures_lead_with_harm_or_with_what_an_older_study_has():
    texts = texts_by_figure(invented(noisy))
    labels = ("Wrong results released", "p95 from arrival (s)", "Staff time (min)", "Throughput")
    places = [texts["effects_forest"].index(label) for label in labels]
    assert places == sorted(places)
    assert "Approver time (min)" in texts["trust_cost_vs_p95_tat"]
    older = texts_by_figure(Path(__file__).with_name("format_1"))
    assert "no value" not in older["effects_forest"]
    assert "p95 turnaround (s)" in older["trust_cost_vs_p95_tat"]


def test_a_smoke_run_with_missing_values_says_so_on_each_figure(monkeypatch):
    def metrics(setup, _):
        waited_s = None if setup.trust_skeleton == "off" else 9
        return {"p95_from_arrival_s": waited_s, "approver_minutes": 3}

    monkeypatch.setenv("LABTRUST_REPRO_SMOKE", "1")
    texts = texts_by_figure(invented(metrics, condition_labels=["kept", "W" * 200]))
    assert all("Smoke run" in text for text in texts.values())
    assert "0: kept" in texts["trust_cost_vs_p95_tat"]
    assert "WWW" not in texts["trust_cost_vs_p95_tat"]
    assert "1 of 2 conditions" in texts["trust_cost_vs_p95_tat"]
    assert "No invariant was violated" in texts["violations_by_invariant_id"]


def test_one_condition_with_no_values_is_still_drawn():
    nothing = dict.fromkeys([*HEADLINE_METRICS, "critical_communication_compliance_rate"])
    folder = invented(lambda *_: nothing, ablations={})
    texts = texts_by_figure(folder)
    assert list(plots.make_plots(folder, folder).figures) == list(FIGURES)
    assert "nothing to compare" in texts["effects_forest"]
    assert "No condition has both values" in texts["trust_cost_vs_p95_tat"]
    assert "no value" in texts["critical_compliance_by_condition"]


def test_crowded_points_each_get_a_label_that_covers_no_point():
    points = {n: (0.5 + n % 8 * 0.1, 0.5 + n // 8 * 0.1) for n in range(32)}
    points |= {40: (3, 3), 41: (3, 3), 42: (3.01, 3), 44: (3, 3)}
    labels = list(place_labels(points, Box(0, 0, 5.4, 4.2)))
    assert [label.text for label in labels] == [*map(str, range(32)), "40\N{EN DASH}42, 44"]
    boxes = [Box.around(label.centre, 0.06, 0.06) for label in labels]
    assert not any(one.touches(other) for one, other in combinations(boxes, 2))
    assert not any(
        box.touches(Box.around(at, 0.04, 0.04)) for box in boxes for at in points.values()
    )


def luminance(colour):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in to_rgb(colour)]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_each_themes_text_has_the_contrast_that_wcag_asks_for(theme):
    for colour, least in ((theme.ink, 4.5), (theme.faint_ink, 4.5), (theme.accent, 3)):
        darker, lighter = sorted(map(luminance, (colour, theme.paper)))
        assert (lighter + 0.05) / (darker + 0.05) >= least


def test_the_grey_theme_has_no_colour():
    assert all(len(set(to_rgb(colour))) == 1 for colour in THEMES["bw"])


def test_make_plots_writes_every_file_in_the_theme_and_keeps_labels_as_text():
    labels = [r"$\frac{a$ <script>", "\N{CJK UNIFIED IDEOGRAPH-691C} & co"]
    folder = invented(noisy, condition_labels=labels)
    with matplotlib.rc_context({"text.usetex": True}):  # a user's own settings do not apply
        made = plots.make_plots(folder, Path("out"), "Dark", pdf=True)
    for name, file in made.figures.items():
        assert file.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert THEMES["dark"].paper in file.read_text("utf-8")
        assert all(Path(f"out/figures/data_tables/{t}.csv").exists() for t in FIGURES[name].tables)
    overview = ElementTree.parse(made.figures["metrics_overview"]).getroot()
    assert {f"0: {labels[0]}", f"1: {labels[1]}"} <= set(overview.itertext())
    assert b"/Count 9" in Path("out/figures/run_figures.pdf").read_bytes()
    assert "Which figure for which question" in Path("out/figures/RUN_REPORT.md").read_text("utf-8")
    assert "\\<script\\>" in Path("out/RUN_SUMMARY.md").read_text("utf-8")
    assert not (folder / "figures").exists()


def test_an_unknown_theme_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean 'colorblind'"):
        plots.make_plots(Path(), Path(), "colourblind")
