import csv
import json
import resource
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from device_app.cli import main
from device_app.errors import StateError
from device_app.journal import Journal, Row


@pytest.fixture
def journal(tmp_path):
    """A version 1 journal of three presses."""
    journal = Journal(tmp_path)
    with closing(sqlite3.connect(journal.file)) as database:
        database.executescript(Path(__file__).with_name("journal_v1.sql").read_text())
    return journal


def log(state, *options):
    return CliRunner().invoke(main, ["log", "--state", str(state), *options])


def test_log_lists_the_presses_and_sums_them_up(journal, tmp_path):
    assert log(tmp_path, "--last", "2").output.splitlines() == [
        "2026-03-01 09:01:00, describe, maybe, 500 ms, charge unknown",
        "2026-03-02 10:00:00, describe, cancelled",
        "Presses: 3, from 2026-03-01 to 2026-03-02.",
        "Outcomes: 2 spoken, 1 cancelled.",
        "Verdicts: 1 sure, 1 maybe.",
        "Latency of a description: median 400 ms, 95th percentile 500 ms.",
        "Charge of a description by adc current: mean 0.08 mAh over 1.",
        "Descriptions of unknown charge: 1.",
    ]


def test_the_summary_leaves_out_unusable_pictures_and_doubts_a_lagging_gauge(tmp_path):
    for verdict, latency_ms in [("maybe", 400), ("unusable", 20)]:
        charge = {"charge_mah": latency_ms / 10_000, "charge_method": "lagging_gauge_current"}
        Journal(tmp_path).add(
            Row("now", "describe", "spoken", verdict, latency_ms=latency_ms, **charge)
        )
    assert log(tmp_path).output.splitlines()[-4:] == [
        "Verdicts: 1 maybe, 1 unusable.",
        "Latency of a description: median 400 ms, 95th percentile 400 ms.",
        "Charge of a description by lagging gauge current: mean 0.04 mAh over 1.",
        "A lagging gauge reads too low. For truer mAh, run earsight bench --calibrate.",
    ]


def test_json_and_csv_hold_every_row_and_no_formula(journal, tmp_path):
    rows = [json.loads(line) for line in log(tmp_path, "--json").output.splitlines()]
    assert [row["charge_mah"] for row in rows] == [0.08, None, None]
    table = list(csv.DictReader(log(tmp_path, "--csv").output.splitlines()))
    assert [row["charge_mah"] for row in table] == ["0.08", "", ""]
    assert (rows[0]["spoken"], table[0]["spoken"]) == ("=1+1", "'=1+1")


def test_log_creates_nothing_where_there_is_no_journal(tmp_path):
    assert log(tmp_path / "none").output.startswith("No presses")
    assert log(tmp_path / "none", "--json").output == ""
    assert not (tmp_path / "none").exists()


def test_the_oldest_rows_make_way(journal, tmp_path):
    text = "'); DROP TABLE presses; --"
    Journal(tmp_path, most_rows=2).add(Row("now", "again", spoken=text))
    assert [(row.outcome, row.spoken) for row in journal.rows()] == [
        ("cancelled", None),
        ("cancelled", text),
    ]


def test_a_newer_journal_is_refused_and_left_as_it_is(journal, tmp_path):
    with closing(sqlite3.connect(journal.file)) as database:
        database.execute("PRAGMA user_version = 2")
    before = journal.file.read_bytes()
    with pytest.raises(StateError, match="newer Earsight"):
        journal.add(Row("now", "describe"))
    result = log(tmp_path)
    assert (result.exit_code, "newer Earsight" in result.output) == (1, True)
    assert journal.file.read_bytes() == before


def test_a_damaged_journal_is_set_aside_and_a_new_one_begun(journal, tmp_path):
    journal.file.write_bytes(b"rubbish" * 1000)
    assert "is damaged" in log(tmp_path).output
    journal.add(Row("now", "describe"))
    assert len(journal.rows()) == 1
    assert (tmp_path / "journal.damaged").read_bytes() == b"rubbish" * 1000


def test_a_disk_with_no_room_loses_no_earlier_row_and_recovers(journal):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(StateError, match="cannot use"):
            journal.add(Row("now", "describe"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    journal.add(Row("later", "describe"))
    assert [row.time[:4] for row in journal.rows()] == ["2026"] * 3 + ["late"]
