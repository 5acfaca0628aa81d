"""Writes a canvas as SVG. Its text stays text, and stays aligned in whatever font a reader has."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from labtrust.study.figures.canvas import (
    EDGE_WIDTH,
    END,
    MIDDLE,
    POINTS_PER_INCH,
    START,
    Canvas,
    Circle,
    Point,
    Polygon,
    Stroke,
    Text,
)

_ANCHORS = {START: "start", MIDDLE: "middle", END: "end"}


def svg(canvas: Canvas) -> bytes:
    width, height = _points(canvas.width), _points(canvas.height)
    page = {
        "xmlns": "http://www.w3.org/2000/svg",
        "width": f"{width}pt",
        "height": f"{height}pt",
        "viewBox": f"0 0 {width} {height}",
        "font-family": "'DejaVu Sans', Verdana, Arial, sans-serif",
        "stroke-width": str(EDGE_WIDTH),
    }
    root = Element("svg", page)

    def place(point: Point) -> tuple[str, str]:
        return _points(point[0]), _points(canvas.height - point[1])

    def path(points: Sequence[Point]) -> str:
        return " ".join(",".join(place(point)) for point in points)

    def add(tag: str, **attributes: str | None) -> Element:
        given = {name.replace("_", "-"): value for name, value in attributes.items() if value}
        return SubElement(root, tag, given)

    for shape in canvas.shapes:
        match shape:
            case Stroke(points, colour, thickness, dashes):
                add(
                    "polyline",
                    points=path(points),
                    fill="none",
                    stroke=colour,
                    stroke_width=str(thickness),
                    stroke_dasharray=dashes and f"{dashes[0]} {dashes[1]}",
                )
            case Polygon(points, fill, edge):
                add("polygon", points=path(points), fill=fill, stroke=edge)
            case Circle(centre, radius, fill, edge):
                x, y = place(centre)
                add("circle", cx=x, cy=y, r=_points(radius), fill=fill, stroke=edge)
            case Text():
                x, y = place(shape.at)
                add(
                    "text",
                    x=x,
                    y=y,
                    fill=shape.colour,
                    font_size=str(shape.size),
                    font_weight="bold" if shape.bold else None,
                    text_anchor=_ANCHORS[shape.align],
                    transform=f"rotate(-90 {x} {y})" if shape.upright else None,
                ).text = shape.words
    indent(root)
    return tostring(root, "unicode").encode() + b"\n"


def _points(inches: float) -> str:
    return f"{round(inches * POINTS_PER_INCH, 2):g}"
