"""Prints results as Markdown."""

from collections.abc import Iterable

Row = list[str]


def speed(rows_per_second: float) -> str:
    scale, unit = next(
        u for u in [(1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")] if rows_per_second >= 0.9995 * u[0]
    )
    return f"{rows_per_second / scale:.3g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 99.95 else f"{ratio:#.3g}x"


def print_table(title: str | None, rows: Iterable[Row]) -> None:
    print(f"\n## {title}\n")
    for index, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if index == 0:
            print("|---" * len(row) + "|")
