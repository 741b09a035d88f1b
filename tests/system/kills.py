"""Kills the real daemon at random moments while it logs presses: python -m tests.system.kills"""

import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import click

from device_app.journal import Journal
from tests.device_app.fakes import wait_until


def kill_while_logging(journal, chance):
    """The rows that were committed shortly before the kill."""
    folder, count = journal.file.parent, len(journal.rows())
    options = ["--button", "keyboard", "--camera", folder, "--audio", "null", "--state", folder]
    command = [sys.executable, "-m", "device_app", "run", *options]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, **quiet) as daemon:
        try:
            daemon.stdin.write(b"s\n" * 1000)
            wait_until(lambda: time.sleep(0.05) or len(journal.rows()) > count)
            committed = journal.rows()
            time.sleep(chance.uniform(0, 0.05))
            if chance.random() < 0.5:  # left to chance, few kills would land inside a write
                deadline_s = time.monotonic() + 1
                while not writing(journal) and time.monotonic() < deadline_s:
                    time.sleep(0.0001)
        finally:
            daemon.kill()
    return committed


def writing(journal):
    return Path(f"{journal.file}-journal").exists()


@click.command(help=__doc__)
@click.option("--kills", default=100)
@click.option("--seed", default=0)
def main(kills, seed):
    chance, mid_write = random.Random(seed), 0
    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder))
        for _ in range(kills):
            committed = kill_while_logging(journal, chance)
            mid_write += writing(journal)
            rows = journal.rows()
            assert rows[: len(committed)] == committed, "a committed row was lost or changed"
            with closing(sqlite3.connect(journal.file)) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    print(f"Kills: {kills}, of which {mid_write} inside a write. Rows: {len(rows)}, none lost.")


if __name__ == "__main__":
    main()
