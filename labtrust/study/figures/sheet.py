"""The page under every figure: a title, panels, row labels and a caption."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import wrap

from labtrust.lab.metric_definitions import METRICS
from labtrust.study.figures.canvas import (
    END,
    TITLE,
    Canvas,
    Point,
    Polygon,
    Text,
    beside,
    rectangle,
    text_width,
)
from labtrust.study.figures.panel import PlotPanel
from labtrust.study.themes import Theme

MARGIN, ROW, LINE = 0.2, 0.22, 0.16
PANEL_GAP, AXIS_SPACE, TITLE_SPACE = 0.45, 0.65, 0.5
MAX_NAMED_ROWS = 64
MAX_NAME_LENGTH = 80


def axis_label(metric: str) -> str:
    label, unit, _ = METRICS[metric]
    return label if unit in label.casefold().split() else f"{label} ({unit})"


def shortened(text: str) -> str:
    text = "".join(char if char.isprintable() else " " for char in text)
    return text if len(text) <= MAX_NAME_LENGTH else f"{text[: MAX_NAME_LENGTH - 3]}..."


def room_for(texts: Sequence[str]) -> float:
    """The width of the widest, with some to spare for a reader whose font is wider."""
    return max(map(text_width, texts), default=0) * 1.06


@dataclass(frozen=True)
class Sheet:
    """What the figures of one study share."""

    theme: Theme
    names: Mapping[str, str]
    """What to call each condition, by id."""
    source: str
    warnings: Sequence[str]
    turnaround: str
    """The metric that stands for turnaround."""

    def page(
        self,
        title: str,
        caption: str,
        size: Point,
        *,
        left: float,
        right: float = 0.2,
        across: int = 1,
        down: int = 1,
    ) -> tuple[Canvas, list[PlotPanel]]:
        """A grid of panels, each of this size, with room to their left and right."""
        theme, step_x, step_y = self.theme, size[0] + PANEL_GAP, size[1] + AXIS_SPACE
        width = 2 * MARGIN + left + across * step_x - PANEL_GAP + right
        letters = int((width - 2 * MARGIN) * 15)
        notes = [(line, False) for line in wrap(f"{caption} {self.source}".strip(), letters)]
        notes += [(line, True) for text in self.warnings for line in wrap(text, letters * 5 // 6)]
        foot = MARGIN + LINE * len(notes)
        canvas = Canvas(width, height := TITLE_SPACE + down * step_y + foot)
        canvas.add(
            Polygon(rectangle((0, 0), (width, height)), theme.paper),
            Text((MARGIN, height - 0.33), title, theme.ink, TITLE, bold=True),
        )
        for number, (line, warns) in enumerate(notes, 1):
            colour = theme.accent if warns else theme.faint_ink
            canvas.add(Text((MARGIN, foot - LINE * number), line, colour, bold=warns))
        corners = [
            (MARGIN + left + column * step_x, foot + AXIS_SPACE + row * step_y)
            for row in reversed(range(down))
            for column in range(across)
        ]
        return canvas, [PlotPanel(canvas, theme, corner, size) for corner in corners]

    def rows(
        self,
        title: str,
        caption: str,
        names: Sequence[str],
        units: Sequence[str],
        *,
        across: int = 1,
    ) -> tuple[Canvas, list[PlotPanel]]:
        """One panel for each unit. Row 0 is at the top; of very many rows, only some are named."""
        step = max(-(-len(names) // MAX_NAMED_ROWS), 1)
        named = [shortened(name) for name in names[::step]]
        size = (5.2 if across == 1 else 6.9 / across + 0.1, max(ROW * len(named), 1.1))
        left, down = room_for(named) + 0.1, len(units) // across
        canvas, panels = self.page(title, caption, size, left=left, across=across, down=down)
        for panel, unit in zip(panels, units, strict=True):
            panel.y_span = (max(len(names), 1) - 0.4, -0.6)
            panel.x_label(unit)
        for panel in panels[::across]:
            for number, name in enumerate(named):
                at = beside(panel.at(0, number * step), -0.06)
                canvas.add(Text(at, name, self.theme.ink, align=END))
        return canvas, panels
