"""Writes canvases as PNG and PDF, through matplotlib's renderers."""

from collections.abc import Iterable
from typing import IO, cast

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from labtrust.study.figures.canvas import (
    DOTS_PER_INCH,
    EDGE_WIDTH,
    POINTS_PER_INCH,
    Canvas,
    Circle,
    Polygon,
    Shape,
    Stroke,
    Text,
    font_file,
    typeset,
)


def write_png(canvas: Canvas, file: IO[bytes]) -> None:
    size = int(canvas.width * DOTS_PER_INCH), int(canvas.height * DOTS_PER_INCH)
    renderer = RendererAgg(*size, DOTS_PER_INCH)  # type: ignore[no-untyped-call]
    _Painting([it for it in canvas.shapes if not isinstance(it, Text)]).draw(renderer)
    pixels = renderer.buffer_rgba()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGB", size, pixels, "raw", "RGBX")
    for shape in canvas.shapes:
        if isinstance(shape, Text):
            _stamp(shape, image)
    image.save(file, "png", compress_level=1, dpi=(DOTS_PER_INCH, DOTS_PER_INCH))


def _stamp(text: Text, image: Image.Image) -> None:
    """It draws a whole text at once. The renderer goes letter by letter, which is much slower."""
    face = typeset(text.words, text.size, bold=text.bold)
    face.draw_glyphs_to_bitmap()
    ink = Image.fromarray(face.get_image())
    before = text.align * face.get_width_height()[0] / 64 - face.get_bitmap_offset()[0] / 64
    above = ink.height - 1 - face.get_descent() / 64
    x, y = text.at[0] * DOTS_PER_INCH, image.height - text.at[1] * DOTS_PER_INCH
    if text.upright:
        ink, x, y = ink.rotate(90, expand=True), x - above, y + before - ink.width
    else:
        x, y = x - before, y - above
    image.paste(text.colour, (round(x), round(y)), ink)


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
            page.add_artist(_Painting(canvas.shapes))
            pages.savefig(page)


class _Painting(Artist):
    def __init__(self, shapes: list[Shape]) -> None:
        super().__init__()
        self._shapes = shapes

    def draw(self, renderer: RendererBase) -> None:
        scale = cast(float, renderer.points_to_pixels(POINTS_PER_INCH))
        from_inches = Affine2D().scale(scale)
        for shape in self._shapes:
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
                    before = align * shape.width
                    x, y = (x, y - before) if upright else (x - before, y)
                    font = FontProperties(fname=font_file(bold=bold), size=size)
                    pen.set_foreground(colour)
                    renderer.draw_text(pen, x * scale, y * scale, words, font, 90 * upright)
            pen.restore()


def _outline(shape: Polygon | Circle) -> Path:
    if isinstance(shape, Circle):
        return Path.circle(shape.centre, shape.radius)
    return Path([*shape.points, shape.points[0]], closed=True)
