"""JSON Lines: one object on each line, whose keys are the columns. A JSON list will do too."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from labtrust.documents import parse_json
from labtrust.errors import InputError
from labtrust.files import as_text
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.header import FileRow
from labtrust.tables.table import KEY_BREAK, Chosen, TableReader, load_lines, with_keys


class JsonLinesReader(TableReader):
    def __init__(self, data: bytes, name: str, wanted: Sequence[str]) -> None:
        self.name, self._data = name, as_text(data, name).encode(errors="replace")
        keys: dict[str, Any] = {}
        paths = [column for column in wanted if "." in column]
        for _, row in self._objects():
            keys |= row
            keys |= {path: None for path in paths if _cell(row, path) is not None}
        if not keys:
            raise InputError("the file is empty; expected one JSON object on each line", name)
        super().__init__(name, list(keys))
        self._keys = list(keys)

    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        lines = enumerate(io.BytesIO(self._data), 1)
        rows = ((n, parse_json(line.rstrip(), self.name, n)) for n, line in lines if line.strip())
        is_list = re.match(rb"\s*\[", self._data)
        for number, row in enumerate(parse_json(self._data, self.name), 1) if is_list else rows:
            if not isinstance(row, dict):
                raise InputError("expected one JSON object for each row", self.name, number)
            yield number, row

    def common_fields(self, but: int | None) -> list[str]:
        return []

    def own_fields(self, database: ScratchDatabase, but: int | None) -> str:
        omitted = None if but is None else self._keys[but]
        lines = (FileRow(number, _keys_and_texts(row, omitted)) for number, row in self._objects())
        table = load_lines(database, lines, {"keys": 0, "texts": 1}, self.name)
        return with_keys(database, table, ["texts"], "keys")

    def load(self, database: ScratchDatabase, chosen: Chosen) -> str:
        keys = [None if at is None else self._keys[at] for at in chosen.values()]
        lines = (
            FileRow(number, ["" if key is None else _as_text(_cell(row, key)) for key in keys])
            for number, row in self._objects()
        )
        places = {n: None if keys[at] is None else at for at, n in enumerate(chosen)}
        return load_lines(database, lines, places, self.name)


def _keys_and_texts(row: dict[str, Any], omitted: str | None) -> list[str]:
    """A row's keys at any depth, and the texts in it that may hold more."""
    keys, texts = [key for key in row if key != omitted], []
    values = list(row.values())
    for value in values:  # it grows as it is read
        if isinstance(value, str):
            if "{" in value or value.lstrip().startswith("["):
                texts.append(value)
        elif isinstance(value, dict):
            keys += value
            values += value.values()
        elif isinstance(value, list):
            values += value
    return [_as_text(KEY_BREAK.join(keys)), _as_text("[]".join(texts))]


def _cell(row: Any, key: str) -> object:
    """`user.name` is the `name` inside `user`, unless a key is written that way."""
    if key in row:
        return row[key]
    for part in key.split("."):
        row = row.get(part) if isinstance(row, dict) else None
    return row


def _as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\0", "")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else json.dumps(cell, ensure_ascii=False)
