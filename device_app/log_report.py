"""`earsight log`: the journal as sentences, or as CSV."""

import csv
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import TextIO

from device_app.charge import LAGGING
from device_app.journal import COLUMNS, Row


def write_csv(rows: list[Row], file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    writer.writerows([_as_text(value) for value in astuple(row)] for row in rows)


def _as_text(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def row_line(row: Row) -> str:
    parts = [row.time[:19].replace("T", " "), row.action, row.verdict]
    if row.latency_ms is None:
        parts.append(row.outcome)
    else:
        charge = "charge unknown"
        if row.charge_mah is not None:
            charge = f"{row.charge_mah:.3g} mAh by {_in_words(row.charge_method)}"
        parts += [f"{row.latency_ms:.0f} ms", charge]
    parts += [row.fault and f"fault: {row.fault}", row.spoken and f"said: {row.spoken}"]
    return ", ".join(part for part in parts if part)


def summary(rows: list[Row]) -> Iterator[str]:
    yield f"Presses: {len(rows)}, from {rows[0].time[:10]} to {rows[-1].time[:10]}."
    yield f"Outcomes: {_tally(row.outcome for row in rows)}."
    if faults := sum(row.fault is not None for row in rows):
        yield f"Faults: {faults}."
    judged = [row for row in rows if row.verdict and row.latency_ms is not None]
    if judged:
        yield f"Verdicts: {_tally(row.verdict for row in judged)}."
    described = [row for row in judged if row.verdict != "unusable"]  # no model runs for those
    if not described:
        return
    latencies_ms = sorted(row.latency_ms for row in described if row.latency_ms is not None)
    median_ms, slow_ms = statistics.median(latencies_ms), latencies_ms[len(described) * 95 // 100]
    yield f"Latency of a description: median {median_ms:.0f} ms, 95th percentile {slow_ms:.0f} ms."
    charges_mah: dict[str, list[float]] = {}
    for row in described:
        if row.charge_mah is not None:
            charges_mah.setdefault(row.charge_method, []).append(row.charge_mah)
    for method, charges in charges_mah.items():  # methods measure different things: never pooled
        mean = f"mean {statistics.fmean(charges):.3g} mAh over {len(charges)}"
        yield f"Charge of a description by {_in_words(method)}: {mean}."
    if LAGGING in charges_mah:
        yield "A lagging gauge reads too low. For truer mAh, run earsight bench --calibrate."
    if unknown := sum(row.charge_mah is None for row in described):
        yield f"Descriptions of unknown charge: {unknown}."


def _tally(values: Iterable[str | None]) -> str:
    return ", ".join(f"{count} {value}" for value, count in Counter(values).most_common())


def _in_words(method: str) -> str:
    return method.replace("_", " ")
