"""The tool's own errors. What is wrong with evidence is a finding, not an exception."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class InputError(Exception):
    """Unusable input, in one message that names the file, the place and the cause."""

    def __init__(
        self, cause: str, file: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, file, line)
        self.cause, self.file, self.line = cause, file, line

    @staticmethod
    def of(error: "InputError | OSError") -> "InputError":
        """A full disk or a forbidden folder is reported like any other unusable input."""
        if isinstance(error, InputError):
            return error
        return InputError(error.strerror or str(error), error.filename)

    def __str__(self) -> str:
        if self.file is None:
            return self.cause
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.cause}"


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """Say that `word` is no known `kind`, with the nearest right word or else all of them."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(word.casefold(), by_folded, n=1):
        return f"unknown {kind} {word!r}; did you mean {by_folded[nearest[0]]!r}?"
    return f"unknown {kind} {word!r}; expected one of: {', '.join(by_folded.values()) or 'none'}"


def missing_extra(extra: str, purpose: str) -> InputError:
    return InputError(f"{purpose} needs the `{extra}` extra: install pytest-labtrust[{extra}]")
