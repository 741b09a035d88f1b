"""Presses the button thousands of times while things go wrong: python -m tests.system.soak

All of the daemon is real, as are the model, espeak-ng, aplay (on ALSA's null device) and SQLite.
The kernel's side of the camera, the button and the battery is simulated.
"""

import gc
import logging
import queue
import random
import signal
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import click
import psutil

from device_app.assembly import assemble
from device_app.eyes import Eyes
from device_app.hardware.buttons import Buttons
from device_app.hardware.camera import LiveCamera
from device_app.hardware.speaker import AlsaSpeaker
from device_app.hardware.voice import AUDIBLE, Voice
from device_app.journal import Journal
from device_app.settings import ButtonSettings, Settings
from tests.device_app.fakes import InputBus, Webcam, add_battery, scene, wait_until

FAULT_SHARE = 0.04
MOST_GROWTH_MB = 5


class Rig(AlsaSpeaker):
    """The daemon on simulated hardware. It is also the speaker, so that it hears everything."""

    def __init__(self, parts, folder, model_every):
        super().__init__("null")
        self.pressed, self.empty, self.calls = 0, 0, Counter()
        self.sound_works = self.model_works = True
        self.model_every, self.eyes, self.seen = model_every, Eyes(None, folder), {}
        self.eyes.warm_up()
        self.journal, self.webcam = Journal(folder), Webcam(Path("video0"), period_s=0.01)
        self.battery = add_battery(folder / "sys", capacity=80, current_now=-500_000)
        self.bus = InputBus(folder / "input")
        self.node = self.bus.plug("event0", ["KEY_CAMERA"])
        self.voice = parts.enter_context(Voice())
        self.voice.deadline_s = 1
        self.events, settings = queue.SimpleQueue(), Settings(button=ButtonSettings(gap_s=0.1))
        post = self.events.put
        camera = LiveCamera(self.webcam.find, post, linger_s=20, open_video=self.webcam.open)
        self.daemon = assemble(
            parts,
            self.events,
            settings,
            camera=parts.enter_context(camera),
            eyes=self,
            voice=self.voice,
            speaker=self,
            sysfs=folder / "sys",
            state=folder,
            echo=len,
        )
        self.buttons = Buttons("auto", settings.roles, [], post, self.bus.folder, self.bus.open)
        parts.enter_context(self.buttons)
        main_loop = threading.Thread(target=self.daemon.run)
        main_loop.start()
        parts.callback(main_loop.join)
        parts.callback(post, "quit")

    def describe(self, shot, stop):
        return self._now_and_then("describe", lambda: self.eyes.describe(shot, stop))

    def go_on(self, answer, shot, stop):
        return self._now_and_then("go on", lambda: list(self.eyes.go_on(answer, shot, stop)))

    def read(self, shot, stop):
        return self._now_and_then("read", lambda: list(self.eyes.read(shot, stop)))

    def _now_and_then(self, job, work):
        if not self.model_works:
            raise RuntimeError("the model failed")
        if self.calls[job] % self.model_every == 0:
            self.seen[job] = work()
        self.calls[job] += 1
        return self.seen[job]

    def outputs(self):
        return ["null" if self.sound_works else "hw:NoSuchCard"]

    def play(self, playback):
        self.empty += playback.is_speech and playback.sound.max(initial=0) <= AUDIBLE
        super().play(playback)

    def gesture(self, presses):
        """The outcome of its last press, and its fault."""
        wait_until(lambda: self.node in self.buttons.adopted.values() and self.daemon.idle)
        self.node.send("KEY_CAMERA", *[1, 0] * presses)
        self.pressed += presses
        time.sleep(0.1)
        return wait_until(lambda: self._outcome(self.pressed))

    def _outcome(self, number):
        with closing(sqlite3.connect(self.journal.file, timeout=30)) as database:
            if database.execute("PRAGMA user_version").fetchone()[0]:
                query = "SELECT outcome, fault FROM presses WHERE id = ?"
                return database.execute(query, [number]).fetchone()
        return None

    def usage(self):
        """Megabytes, threads and descriptors, once it has come to rest."""
        time.sleep(4)
        gc.collect()
        both = [psutil.Process(), psutil.Process(self.voice.process.pid)]
        memory_mb = sum(process.memory_info().rss for process in both) / 1e6
        return memory_mb, sum(p.num_threads() for p in both), sum(p.num_fds() for p in both)


@contextmanager
def changed(thing, name, value):
    before = getattr(thing, name)
    setattr(thing, name, value)
    yield
    setattr(thing, name, before)


def replug_button(rig, _):
    rig.node.unplug()
    wait_until(lambda: not rig.buttons.adopted)
    rig.bus.devices.clear()
    rig.node = rig.bus.plug("event0", ["KEY_CAMERA"])


def spoil_battery(rig, undo):
    (rig.battery / "current_now").write_text("")
    undo.callback((rig.battery / "current_now").write_text, "-500000")


FAULTS = {
    "camera unplugged": lambda rig, undo: undo.enter_context(
        changed(rig.webcam, "plugged_in", False)
    ),
    "camera stalled": lambda rig, undo: undo.enter_context(changed(rig.webcam, "stall_s", 0.2)),
    "camera renumbered": lambda rig, _: setattr(rig.webcam, "node", Path(f"video{rig.pressed}")),
    "model failed": lambda rig, undo: undo.enter_context(changed(rig, "model_works", False)),
    "sound unplugged": lambda rig, undo: undo.enter_context(changed(rig, "sound_works", False)),
    "synthesiser killed": lambda rig, _: rig.voice.process.kill(),
    "synthesiser frozen": lambda rig, _: rig.voice.process.send_signal(signal.SIGSTOP),
    "button replugged": replug_button,
    "battery unreadable": spoil_battery,
}


def soak(rig, presses, chance):
    faults, outcomes, early = Counter(), Counter(), None
    while rig.pressed < presses:
        if early is None and rig.pressed > presses / 5:
            early = rig.usage()
        rig.webcam.view = scene(chance.randrange(1000), chance.choice([128] * 9 + [-100]))
        fault = chance.choice(list(FAULTS)) if chance.random() < FAULT_SHARE else None
        with ExitStack() as undo:
            if fault:
                faults[fault] += 1
                FAULTS[fault](rig, undo)
            outcome, told = rig.gesture(chance.choice([1, 1, 1, 1, 2, 3, 4]))
        # A press that lands on an announcement silences it, as it should.
        due = "unheard" if fault == "sound unplugged" else "spoken"
        assert outcome in (due, "silenced"), f"press {rig.pressed} was {outcome} after: {fault}"
        assert fault or not told, f"press {rig.pressed} met an earlier fault: {told}"
        outcomes[outcome] += 1
    return faults, outcomes, early, rig.usage()


@click.command(help=__doc__)
@click.option("--presses", default=5000)
@click.option("--model-every", default=20, help="Run the model on one picture in so many.")
@click.option("--seed", default=0)
def main(presses, model_every, seed):
    logging.disable()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as parts:
        rig = Rig(parts, Path(folder), model_every)
        faults, outcomes, early, late = soak(rig, presses, random.Random(seed))
        rows = len(rig.journal.rows())
    print(f"Presses: {rig.pressed}. Journal rows: {rows}. Empty speech: {rig.empty}.")
    print(f"Gestures: {dict(outcomes)}.")
    print(f"Faults: {faults.total()}, {dict(faults)}.")
    for name, before, after in zip(("MB", "Threads", "Descriptors"), early, late, strict=True):
        print(f"{name}: {before:.0f} a fifth of the way in, {after:.0f} at the end.")
    assert (rows, rig.empty) == (rig.pressed, 0)
    assert late[0] - early[0] < MOST_GROWTH_MB and late[1] <= early[1] and late[2] <= early[2]
    print("The soak passed.")


if __name__ == "__main__":
    main()
