"""The colours of figures. Shape and fill always carry the meaning too."""

from typing import NamedTuple


class Theme(NamedTuple):
    paper: str
    ink: str
    faint_ink: str
    grid: str
    main: str
    accent: str


THEMES = {
    "light": Theme("#ffffff", "#1b1f24", "#555d68", "#e4e7eb", "#5b9bd5", "#c2410c"),
    "dark": Theme("#14181d", "#eef1f4", "#aeb6c0", "#2d343d", "#3f82c4", "#ffb057"),
    # Sky blue and vermilion, from Okabe and Ito's palette.
    "colorblind": Theme("#ffffff", "#000000", "#4d4d4d", "#e0e0e0", "#56b4e9", "#d55e00"),
    "bw": Theme("#ffffff", "#000000", "#404040", "#e0e0e0", "#a6a6a6", "#000000"),
}
