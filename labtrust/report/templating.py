"""The two template environments. Each makes every value plain text in its own language."""

import re
from functools import cache

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from markupsafe import Markup

from labtrust.report import (
    clauses,
    drawings,
    findings,
    measures,
    overview,
    qualifications,
    sentences,
    studies,
)
from labtrust.report.check_descriptions import part_title, plain, title
from labtrust.report.overview import STATES
from labtrust.version import __version__
from labtrust.wording import counted, markdown_text, printable, some_of

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T([\d:]+)(\.\d+)?\+00:00")


def _as_html(value: object) -> object:
    return value if isinstance(value, Markup) else printable(value)


def _as_markdown(value: object) -> str:
    return value if isinstance(value, Markup) else markdown_text(value)


def _markdown_code(value: object) -> Markup:
    """A code span, in which GitHub makes no link, mention or emoji. Not for table cells."""
    text = printable(value)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return Markup(f"{fence} {text} {fence}" if "`" in text else f"`{text}`")


def _readable_times(message: str) -> str:
    """Fractions of a second are kept only where they tell two times apart."""
    seconds = [found[:2] for found in _TIME.findall(message)]
    fraction = r"\3" if len(set(seconds)) < len(seconds) else ""
    return _TIME.sub(rf"\1 \2{fraction} UTC", message)


@cache
def environment(*, html: bool) -> Environment:
    made = Environment(
        loader=PackageLoader("labtrust.report"),
        autoescape=html,
        finalize=_as_html if html else _as_markdown,
        undefined=StrictUndefined,
        # Compiling the templates takes longer than auditing a hundred bundles.
        bytecode_cache=FileSystemBytecodeCache(pattern=f"labtrust-{__version__}-%s.cache"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.globals |= {
        "overview": overview,
        "findings": findings,
        "qualifications": qualifications,
        "sentences": sentences,
        "clauses": clauses,
        "measures": measures,
        "studies": studies,
        "drawings": drawings,
        "title": title,
        "part_title": part_title,
        "STATES": STATES,
        "counted": counted,
        "some_of": some_of,
    }
    made.filters |= {
        "plain": plain,
        "times": _readable_times,
        "clip": printable,
        "code": _markdown_code,
        "number": "{:,}".format,
    }
    return made
