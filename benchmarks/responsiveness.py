"""How quickly the real daemon clicks, stops, speaks and starts, and how little it does when idle.

    benchmarks/no-avx python benchmarks/responsiveness.py PHOTO_FOLDER

The key is Enter on a terminal. The sound card is ALSA's `file` device on a pipe, so a sound starts
when its first bytes arrive, and ends when aplay lets go of the pipe.
"""

import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fcntl import F_SETPIPE_SZ, fcntl
from itertools import product
from pathlib import Path

import click
import psutil
from PIL import Image, ImageDraw, ImageFont

from device_app.journal import Journal


class Wire:
    """The far end of the daemon's sound output."""

    def __init__(self, pipe: Path) -> None:
        os.mkfifo(pipe)
        self._pipe = pipe
        self._fd = self._open()

    def _open(self) -> int:
        fd = os.open(self._pipe, os.O_RDONLY | os.O_NONBLOCK)
        fcntl(fd, F_SETPIPE_SZ, 4096)  # so that speech stays unfinished until it is read
        return fd

    def wait_for(self, event: int) -> float:
        poll = select.poll()
        poll.register(self._fd, event)
        if not poll.poll(20_000):
            raise click.ClickException("the daemon's sound neither came nor ended")
        return time.monotonic()

    def drain(self, quiet_s: float) -> None:
        """Reads until there has been no sound for `quiet_s`."""
        while select.select([self._fd], [], [], quiet_s)[0]:
            self._read(65_536)

    def skip(self, count: int) -> None:
        """Reads `count` bytes, however many sounds they belong to."""
        while count > 0:
            self.wait_for(select.POLLIN)
            count -= self._read(count)

    def _read(self, most_bytes: int) -> int:
        with suppress(BlockingIOError):  # the next sound has opened the pipe meanwhile
            if count := len(os.read(self._fd, most_bytes)):
                return count
            finished, self._fd = self._fd, self._open()  # a fresh end forgets the hang-up
            os.close(finished)
        return 0


@contextmanager
def daemon(folder: Path, *options: str) -> Iterator[tuple[psutil.Process, int]]:
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "device_app", "run", "--state", str(folder), *options]
    with subprocess.Popen(
        [*command, "--audio", f"file:{folder / 'wire'},raw"],
        stdin=terminal,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield psutil.Process(process.pid), keyboard
        finally:
            process.terminate()
    os.close(keyboard)
    os.close(terminal)


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children()]


def memory_mb(process: psutil.Process) -> float:
    return sum(one.memory_info().rss for one in family(process)) / 1e6


def peak_mb(process: psutil.Process) -> float:
    states = [Path(f"/proc/{one.pid}/status").read_text() for one in family(process)]
    return sum(int(state.partition("VmHWM:")[2].split()[0]) for state in states) * 1024 / 1e6


def leaflets(folder: Path) -> Path:
    """Small print all over a 5-megapixel picture, each way up: what takes the most memory."""
    folder.mkdir()
    page, font = Image.new("RGB", (2592, 1944), "white"), ImageFont.load_default(22)
    for place in product((100, 1300), range(100, 1850, 33)):
        ImageDraw.Draw(page).text(place, "Swallow 2 tablets with water. " * 3, "black", font)
    for turns in range(4):
        page.rotate(90 * turns, expand=True).save(folder / f"{turns}.jpg")
    return folder


def cpu_s(process: psutil.Process) -> float:
    """From the scheduler's nanoseconds: psutil's 10 ms ticks are too coarse for an idle daemon."""
    tasks = [task for one in family(process) for task in Path(f"/proc/{one.pid}/task").iterdir()]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def report(name: str, values: list[float], unit: str, target: float) -> bool:
    median, slow = statistics.median(values), sorted(values)[len(values) * 95 // 100]
    spread = f", 95th percentile {slow:.3g}, of {len(values)}" if len(values) > 1 else ""
    verdict = "met" if slow <= target else "MISSED"
    click.echo(f"{name}: {median:.3g} {unit}{spread}. Target {target:g}: {verdict}.")
    return slow <= target


@click.command(help=__doc__)
@click.argument("photos", type=click.Path(exists=True, file_okay=False))
@click.option("--presses", default=40)
@click.option("--starts", default=5)
@click.option("--idle-s", default=12.0)
def main(photos: str, presses: int, starts: int, idle_s: float) -> None:
    click_ms, stop_ms, ready_s = [], [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wire = Wire(folder / "wire")
        for start in range(starts):
            began_s = time.monotonic()
            with daemon(folder) as (process, _):
                ready_s.append(wire.wait_for(select.POLLIN) - began_s)
                if start == 0:
                    wire.drain(quiet_s=2)
                    before_s = cpu_s(process)
                    time.sleep(idle_s)
                    idle_percent = 100 * (cpu_s(process) - before_s) / idle_s
            wire.drain(quiet_s=0.05)

        with daemon(folder, "--camera", photos, "--button", "keyboard") as (process, keyboard):
            wire.wait_for(select.POLLIN)
            wire.drain(quiet_s=1.5)
            for _ in range(presses):
                pressed_s = time.monotonic()
                os.write(keyboard, b"\n")
                click_ms.append(1000 * (wire.wait_for(select.POLLIN) - pressed_s))
                wire.skip(4000)  # all of the click and the start of the words
                time.sleep(0.05)
                pressed_s = time.monotonic()
                os.write(keyboard, b"\n")
                stop_ms.append(1000 * (wire.wait_for(select.POLLHUP) - pressed_s))
                wire.drain(quiet_s=0.1)
            describing_mb = memory_mb(process)
        rows = Journal(folder).rows()

        pages = str(leaflets(folder / "leaflets"))
        with daemon(folder, "--camera", pages, "--button", "keyboard") as (process, keyboard):
            for key in [b"\n"] * 4 + [b"r\n"] * 4:
                wire.wait_for(select.POLLIN)
                wire.drain(quiet_s=3)
                os.write(keyboard, key)
            wire.drain(quiet_s=3)
            reading_mb = peak_mb(process)
        read_ms = [row.latency_ms for row in Journal(folder).rows() if row.action == "read"]

    if [row.outcome for row in rows] != ["spoken", "silenced"] * presses:
        raise click.ClickException("the presses did not each describe and then silence")
    added_ms = [row.voice_ms + row.release_ms + row.output_ms for row in rows[::2]]
    met = [
        report("Key-down to click", click_ms, "ms", 30),
        report("Key-down to silence", stop_ms, "ms", 50),
        report("Frame to speech, less the model", added_ms, "ms", 30),
        report("Start to ready", ready_s, "s", 1.5),
        report("Idle", [idle_percent], "% of a core", 0.3),
        report("Memory, with the synthesiser", [describing_mb], "MB", 300),
        report("The same, at its peak, reading leaflets", [reading_mb], "MB", 500),
    ]
    whole_ms = statistics.median(row.latency_ms for row in rows[::2])
    click.echo(f"Key-down to speech, with the model: {whole_ms:.3g} ms.")
    click.echo(f"Key-down to a leaflet's first words: {statistics.median(read_ms):.0f} ms.")
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
