"""Parquet files, which DuckDB reads itself."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from labtrust.errors import InputError
from labtrust.tables.database import ScratchDatabase, quoted
from labtrust.tables.table import Chosen, TableReader, create

MAX_PARQUET_ROWS = 50_000_000
_STRUCTURE = {"list", "element", "item", "key_value", "key", "value"}


class ParquetReader(TableReader):
    def __init__(self, data: bytes, name: str, database: ScratchDatabase) -> None:
        self.name, self._data = name, data
        with self._file(database) as file:
            (rows,) = database.first(f"SELECT num_rows FROM parquet_file_metadata({file})")
            if rows > MAX_PARQUET_ROWS:
                cause = f"the table has {rows:,} rows; the limit is {MAX_PARQUET_ROWS:,}"
                raise InputError(cause, name)
            described = database.all(f"DESCRIBE FROM {_reader(file)}")
            nodes = database.all(f"SELECT name FROM parquet_schema({file})")[1:]
        super().__init__(name, [column[0] for column in described])
        self._types = [column[1] for column in described]
        self._nested = sorted({node for (node,) in nodes} - _STRUCTURE - set(self.columns))

    @contextmanager
    def _file(self, database: ScratchDatabase) -> Iterator[str]:
        import duckdb

        with database.scratch_file() as path:
            path.write_bytes(self._data)
            try:
                yield quoted(str(path))
            except (duckdb.Error, UnicodeDecodeError) as error:
                raise InputError("not a valid Parquet file; export it again", self.name) from error

    def common_fields(self, but: int | None) -> list[str]:
        """The members of a struct are columns too."""
        return [*super().common_fields(but), *self._nested]

    def _may_hold_objects(self) -> Sequence[int]:
        return [at for at, kind in enumerate(self._types) if re.search("VARCHAR|JSON", kind)]

    def load(self, database: ScratchDatabase, chosen: Chosen) -> str:
        texts = [f"{self._as_text(at)} AS c{at}" for at in {*chosen.values(), 0} if at is not None]
        cells = {name: None if at is None else f"c{at}" for name, at in chosen.items()}
        with self._file(database) as file:
            rows = f"(SELECT {', '.join(texts)} FROM {_reader(file)})"
            return create(database, rows, "(row_number() OVER ())", cells)

    def _as_text(self, position: int) -> str:
        cell = f"#{position + 1}"
        if not re.fullmatch(r"DOUBLE|FLOAT|DECIMAL\(.*\)", self._types[position]):
            return f"{cell}::VARCHAR"
        # pandas stores whole numbers as floats once a column has a gap, and warehouses as decimals.
        return rf"regexp_replace({cell}::VARCHAR, '\.0+$|^-?nan$', '')"


def _reader(file: str) -> str:
    return f"read_parquet({file}, hive_partitioning = false)"
