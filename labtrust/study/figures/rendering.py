"""Writes canvases as PNG and PDF, through matplotlib's renderers."""

from collections.abc import Iterable
from typing import IO, cast

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from labtrust.study.figures.canvas import (
    EDGE_WIDTH,
    POINTS_PER_INCH,
    Canvas,
    Circle,
    Polygon,
    Stroke,
    Text,
    font,
)

DOTS_PER_INCH = 150


def write_png(canvas: Canvas, file: IO[bytes]) -> None:
    size = int(canvas.width * DOTS_PER_INCH), int(canvas.height * DOTS_PER_INCH)
    renderer = RendererAgg(*size, DOTS_PER_INCH)  # type: ignore[no-untyped-call]
    _Painting(canvas).draw(renderer)
    pixels = renderer.buffer_rgba()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGB", size, pixels, "raw", "RGBX")
    image.save(file, "png", compress_level=1, dpi=(DOTS_PER_INCH, DOTS_PER_INCH))


def write_pdf(canvases: Iterable[Canvas], file: IO[bytes]) -> None:
    import matplotlib.style
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with (
        matplotlib.style.context(["default", {"pdf.fonttype": 42}]),
        PdfPages(file, metadata={"CreationDate": None}) as pages,
    ):
        for canvas in canvases:
            page = Figure((canvas.width, canvas.height))
            page.add_artist(_Painting(canvas))
            pages.savefig(page)


class _Painting(Artist):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas

    def draw(self, renderer: RendererBase) -> None:
        scale = cast(float, renderer.points_to_pixels(POINTS_PER_INCH))
        from_inches = Affine2D().scale(scale)
        for shape in self._canvas.shapes:
            pen = renderer.new_gc()
            pen.set_joinstyle("miter")
            match shape:
                case Stroke(points, colour, width, dashes):
                    pen.set_foreground(colour)
                    pen.set_linewidth(width)
                    pen.set_dashes(0, dashes)
                    renderer.draw_path(pen, Path(points), from_inches)
                case Polygon() | Circle():
                    pen.set_foreground(shape.edge or shape.fill)
                    pen.set_linewidth(EDGE_WIDTH if shape.edge else 0)
                    renderer.draw_path(pen, _outline(shape), from_inches, to_rgb(shape.fill))
                case Text((x, y), words, colour, size, align, bold, upright):
                    before = align and align * shape.width
                    x, y = (x, y - before) if upright else (x - before, y)
                    x, y = x * scale, y * scale
                    if renderer.flipy():
                        y = renderer.get_canvas_width_height()[1] - y
                    pen.set_foreground(colour)
                    renderer.draw_text(pen, x, y, words, font(size, bold=bold), 90 * upright)
            pen.restore()


def _outline(shape: Polygon | Circle) -> Path:
    if isinstance(shape, Circle):
        return Path.circle(shape.centre, shape.radius)
    return Path([*shape.points, shape.points[0]], closed=True)
