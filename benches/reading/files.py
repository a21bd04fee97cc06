"""The files that against_pandas.py times, and how pandas or NumPy gets the same values from each."""

import csv
import gzip
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROWS = 1_000_000
# Writing is slow, so most files repeat this many rows.
DISTINCT_ROWS = 50_000
BLOCK_ROWS = 1 << 16
IMAGES = 60_000


def friedman(rows: int = DISTINCT_ROWS) -> pd.DataFrame:
    """Friedman's first function with 15 irrelevant inputs and unit noise."""
    rng = np.random.default_rng(0)
    x = rng.random((rows, 20))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
    y += 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(size=rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def words() -> pd.DataFrame:
    """Ten columns of 4 to 2048 categories, and one of numbers."""
    rng = np.random.default_rng(0)
    names = np.array([f"kind {index}" for index in range(2048)])
    columns = {
        f"word{index}": rng.choice(names[: 4 << index], DISTINCT_ROWS) for index in range(10)
    }
    return pd.DataFrame(columns).assign(y=rng.random(DISTINCT_ROWS).round(4))


def ids() -> pd.DataFrame:
    """A column of identifiers that all differ, and four of numbers."""
    rng = np.random.default_rng(1)
    names = [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(ROWS)]
    return friedman(ROWS).iloc[:, :4].assign(id=names)


def spelled(spell: Callable[[Any], Any], rows: int = DISTINCT_ROWS) -> Callable[[], pd.DataFrame]:
    """Four columns, each spelled from a series of numbers between 0 and 1."""
    return lambda: friedman(rows).iloc[:, :4].apply(spell)


def moments(pattern: str, rows: int = DISTINCT_ROWS) -> Callable[[], pd.DataFrame]:
    """Moments within ten years."""
    return spelled(lambda x: pd.to_datetime(1.4e9 + 3.2e8 * x, unit="s").dt.strftime(pattern), rows)


def dates(pattern: str) -> Callable[[Any], Any]:
    return lambda column: pd.to_datetime(column, format=pattern)


@dataclass
class Text:
    """A file of `rows` rows, which repeats those of `frame`."""

    frame: Callable[[], pd.DataFrame]
    writing: dict[str, Any] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)
    # What pandas must do to a column of text to have its values.
    convert: Callable[[Any], Any] | None = None
    rows: int = ROWS
    encoding: str = "utf-8"
    first_line: str = ""

    def write(self, path: Path) -> None:
        frame = self.frame()
        header, body = frame.to_csv(index=False, **self.writing).split("\n", 1)
        top = header + "\n" if ".csv" in path.name else self.first_line
        data = (top + body * (self.rows // len(frame))).encode(self.encoding)
        path.write_bytes(gzip.compress(data, 6) if path.suffix == ".gz" else data)

    def peers(self, path: Path, mode: str) -> dict[str, Callable[[], int]]:
        def read() -> int:
            size = BLOCK_ROWS if mode == "streamed" else None
            found = pd.read_csv(path, encoding=self.encoding, chunksize=size, **self.reading)
            blocks = found if size else [found]
            return sum(len(it.apply(self.convert) if self.convert else it) for it in blocks)

        return {"pandas": read}


@dataclass
class Workbook:
    """Five columns of numbers, four of categories and one of dates."""

    rows: int

    def write(self, path: Path) -> None:
        rng = np.random.default_rng(0)
        names = words().iloc[:, :4].sample(self.rows, replace=True, random_state=0)
        frame = friedman(self.rows).iloc[:, :5].round(4).join(names.reset_index(drop=True))
        days = pd.to_datetime(rng.integers(16_000, 20_000, self.rows), unit="D")
        frame.assign(day=days).to_excel(path, index=False)

    def peers(self, path: Path, mode: str) -> dict[str, Callable[[], int]]:
        engines = {
            "pandas, calamine": lambda: len(pd.read_excel(path, engine="calamine")),
            "pandas, openpyxl": lambda: len(pd.read_excel(path, engine="openpyxl")),
        }
        return engines if mode == "whole" else {}


@dataclass
class Parquet:
    """The rows of `frame`, as pandas writes them."""

    frame: Callable[[], pd.DataFrame]
    rows: int = ROWS

    def write(self, path: Path) -> None:
        frame = self.frame()
        pd.concat([frame] * (self.rows // len(frame)), ignore_index=True).to_parquet(path)

    def peers(self, path: Path, mode: str) -> dict[str, Callable[[], int]]:
        return {"pandas": lambda: len(pd.read_parquet(path))} if mode == "whole" else {}


class Images:
    """An IDX file of the size of MNIST, read as f32."""

    rows = IMAGES

    def write(self, path: Path) -> None:
        header = np.array([0x803, IMAGES, 28, 28], ">u4").tobytes()
        path.write_bytes(header + np.random.default_rng(0).bytes(IMAGES * 784))

    def peers(self, path: Path, mode: str) -> dict[str, Callable[[], int]]:
        def read() -> int:
            return len(np.fromfile(path, np.uint8, offset=16).reshape(-1, 784) / np.float32(255))

        return {"NumPy": read} if mode == "whole" else {}


SIX = {"float_format": "%.6f"}
COMMAS = {"sep": ";", "decimal": ","}
QUOTED = {"quoting": csv.QUOTE_ALL}
SPACED = {"sep": " ", "header": None}
ISO = "%Y-%m-%d %H:%M:%S"
FILES: dict[str, Text | Workbook | Parquet | Images] = {
    "6-decimals.csv": Text(friedman, SIX),
    "10-digits.csv": Text(friedman, {"float_format": "%.10g"}),
    "17-digits.csv": Text(friedman),
    "exponents.csv": Text(friedman, {"float_format": "%.18e"}),
    "decimal-commas.csv": Text(friedman, SIX | COMMAS, COMMAS),
    "numbers-quoted.csv": Text(friedman, SIX | QUOTED),
    "small.csv": Text(lambda: friedman(200), SIX, rows=200),
    "narrow.csv": Text(lambda: friedman().iloc[:, :2], SIX, rows=10 * ROWS),
    "wide.csv": Text(
        lambda: pd.DataFrame(np.random.default_rng(0).random((100, 20_000))).add_prefix("x"),
        SIX,
        rows=1000,
    ),
    "gaps.csv": Text(lambda: friedman().where(lambda x: x > 0.1), SIX),
    "words.csv": Text(words),
    "words-quoted.csv": Text(words, QUOTED),
    "ids.csv": Text(ids, SIX),
    "booleans.csv": Text(spelled(lambda x: x > 0.5)),
    "dates.csv": Text(moments("%d/%m/%Y"), convert=dates("%d/%m/%Y")),
    "compact-dates.csv": Text(moments("%Y%m%d"), convert=dates("%Y%m%d")),
    "timestamps.csv": Text(moments(ISO, ROWS), convert=dates(ISO)),
    "times.csv": Text(moments("%H:%M:%S"), convert=dates("%H:%M:%S")),
    "currency.csv": Text(
        spelled(lambda x: (1e4 * x).map("${:,.2f}".format)),
        convert=lambda column: column.str[1:].str.replace(",", "").astype(float),
    ),
    "percent.csv": Text(
        spelled(lambda x: x.map("{:.2%}".format)),
        convert=lambda column: column.str[:-1].astype(float),
    ),
    "units.csv": Text(
        spelled(lambda x: (100 * x).map("{:.2f} kg".format)),
        convert=lambda column: column.str[:-3].astype(float),
    ),
    "packed.csv.gz": Text(friedman, SIX),
    "utf-16.csv": Text(friedman, SIX, encoding="utf-16"),
    "text.txt": Text(friedman, SIX | {"sep": " "}, SPACED),
    "fann.data": Text(
        friedman, SIX | {"sep": " "}, SPACED | {"skiprows": 1}, first_line=f"{ROWS} 20 1\n"
    ),
    "numbers.parquet": Parquet(lambda: friedman(ROWS)),
    "words.parquet": Parquet(words),
    "ids.parquet": Parquet(ids),
    "images.idx": Images(),
    "small.xlsx": Workbook(200),
    "large.xlsx": Workbook(200_000),
}
