"""The system test, as it runs inside the virtual machine that `run` boots.

It judges the service by ear: it records ALSA's loopback card, and looks there for each sentence.
"""

import os
import re
import signal
import subprocess
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
from evdev import UInput, ecodes
from numpy.lib.stride_tricks import sliding_window_view

from device_app import phrases
from device_app.hardware.voice import Voice
from device_app.journal import Journal
from device_app.service_manager import notify
from device_app.sound import RATE_HZ, to_wav

PATIENCE_S = 30
LIKENESS = 0.88
JOURNAL = Journal(Path("/var/lib/earsight"))
RECORDING = Path("/run/heard.raw")
DRIVERS = Path("/sys/bus/platform/drivers")
TYPING = [ecodes.KEY_Q, ecodes.KEY_A, ecodes.KEY_Z, ecodes.KEY_ENTER]


def shell(command):
    return subprocess.check_output(command, shell=True, text=True, stderr=subprocess.STDOUT).strip()


def service(name):
    return shell(f"systemctl show --value -p {name} earsight")


def check(holds, claim):
    assert holds, claim
    print(f"OK: {claim}")


def wait_for(find, what):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline_s, f"waited in vain for {what}"
        time.sleep(0.25)
    return found


def loudness(sound):
    """For each 10 ms. Two renderings of a sentence differ in their samples, but not in this."""
    step = RATE_HZ // 100
    levels = np.abs(sound[: len(sound) // step * step].astype(float)).reshape(-1, step).mean(1)
    return np.convolve(np.sqrt(np.append(levels, 0)), np.ones(5), "same")  # forgives small slips


class Ear:
    def __init__(self, voice):
        self._loudness_of = cache(lambda words: loudness(voice.say(words)))
        self._heard_bytes = 0
        RECORDING.touch()
        self.listen()

    def listen(self):
        with RECORDING.open("ab") as file:
            command = f"arecord -q -D hw:Loopback,1 -t raw -f S16_LE -c 1 -r {RATE_HZ}"
            self.recorder = subprocess.Popen(command.split(), stdout=file)

    def likeness(self, words):
        """The best match among what is new. A good one is used up, with all before it."""
        expected = self._loudness_of(words)
        heard = loudness(np.fromfile(RECORDING, np.int16, offset=self._heard_bytes))
        if len(heard) < len(expected):
            return 0
        windows = sliding_window_view(heard, len(expected))
        windows, expected = windows - windows.mean(1, keepdims=True), expected - expected.mean()
        scale = np.linalg.norm(windows, axis=1) * np.linalg.norm(expected) + 1e-9
        scores = windows @ expected / scale
        if scores.max() > LIKENESS:
            self._heard_bytes += (scores.argmax() + len(expected)) * (RATE_HZ // 100) * 2
        return scores.max()

    def _match(self, sentence):
        score = self.likeness(sentence)
        return score > LIKENESS and score

    def hears(self, words, when):
        sentences = re.split(r"(?<=\.) ", words)  # the pause between two varies
        score = min(wait_for(partial(self._match, one), repr(one)) for one in sentences)
        print(f'OK: {when}, heard "{words}" (match {score:.2f})')
        time.sleep(0.7)  # or the next press would only silence its last moment


class Button:
    def __init__(self, name, keys, vendor):
        self.device = UInput({ecodes.EV_KEY: keys}, name=name, vendor=vendor)
        self._key = keys[-1]

    def press(self, times=1, held_s=0.05):
        for value in (1, 0) * times:
            self.device.write(ecodes.EV_KEY, self._key, value)
            self.device.syn()
            time.sleep(held_s if value else 0.1)

    def answer(self, times=1, held_s=0.05, rows=None):
        """The journal's last row for this gesture."""
        count = len(JOURNAL.rows()) + (rows or times)
        self.press(times, held_s)
        return wait_for(lambda: JOURNAL.rows()[count - 1 :], "a journal row")[-1]


def describes(ear, button, when):
    row = button.answer()
    assert row.verdict and not row.fault, row
    ear.hears(row.spoken, f"{when} ({row.latency_ms:.0f} ms)")
    return row


def try_the_service(ear):
    check(" avx" not in Path("/proc/cpuinfo").read_text(), "the processor has no AVX")
    check(shell("ls /sys/class/net") == "lo", "the machine has no network")
    ear.hears(phrases.READY, "at boot, with nobody logged in")
    check(Path(f"/proc/{service('MainPID')}").owner() == "earsight", "it runs unprivileged")
    time.sleep(6)  # while it says that it has neither camera nor button
    wrong = ear.likeness(phrases.CAMERA_FOUND)
    check(wrong < LIKENESS, f"a sentence that was not spoken does not match ({wrong:.2f})")

    shell("modprobe uinput && modprobe vivid node_types=1 num_inputs=1 input_types=0")  # a webcam
    ear.hears(phrases.CAMERA_FOUND, "camera plugged in")
    button = Button("Glasses", [ecodes.KEY_CAMERA], vendor=1)
    ear.hears(phrases.BUTTON_FOUND, "button plugged in")
    first = describes(ear, button, "one press")
    shell("v4l2-ctl -d /dev/video0 -c test_pattern=5,osd_text_mode=2")  # black, with no lettering
    dark = describes(ear, button, "a press just after the picture went black")
    check(dark.verdict == "unusable" and dark.spoken != first.spoken, "that frame was a new one")
    button.answer(times=3)
    ear.hears(dark.spoken, "three presses")
    button.answer(times=2)
    ear.hears(phrases.no_text("dark"), "two presses")
    status = button.answer(held_s=1.2, rows=2)
    check(status.action == "status" and status.latency_ms > 1100, "a hold is answered at release")
    time.sleep(0.5)
    check(button.answer().outcome == "silenced", "a press during speech silences it")
    time.sleep(1.5)
    check(not np.fromfile(RECORDING, np.int16)[-RATE_HZ // 2 :].any(), "the output is silent")

    keyboard, count = Button("Office Keyboard", TYPING, vendor=2), len(JOURNAL.rows())
    time.sleep(3)
    keyboard.press()
    time.sleep(2)
    check(len(JOURNAL.rows()) == count, "Enter on an ordinary keyboard is not a press")

    (DRIVERS / "vivid/unbind").write_text("vivid.0")
    ear.hears(phrases.CAMERA_MISSING, "camera removed while streaming")
    button.press()
    ear.hears(phrases.CAMERA_MISSING, "a press with no camera")
    (DRIVERS / "vivid/bind").write_text("vivid.0")
    ear.hears(phrases.CAMERA_FOUND, "camera restored")
    describes(ear, button, "a press after that")

    button.device.close()
    ear.hears(phrases.BUTTON_LOST, "button removed")
    remote = Button("AB Shutter3", TYPING, vendor=3)
    ear.hears(phrases.BUTTON_FOUND, "a remote appeared")
    descriptors = f"ls -l /proc/{service('MainPID')}/fd || true"
    wait_for(lambda: "/dev/video" not in shell(descriptors), "the camera to sleep")
    describes(ear, remote, "a press that wakes the camera")

    ear.recorder.terminate()
    ear.recorder.wait()
    (DRIVERS / "snd_aloop/unbind").write_text("snd_aloop.0")
    check(remote.answer().outcome == "unheard", "with no sound card a press is logged as unheard")
    (DRIVERS / "snd_aloop/bind").write_text("snd_aloop.0")
    ear.listen()
    ear.hears(phrases.SOUND_BACK, "sound card restored")

    check(service("NRestarts") == "0", "one process served all of that")
    os.kill(int(service("MainPID")), signal.SIGSTOP)
    ear.hears(phrases.READY, "daemon frozen")
    check("Watchdog timeout" in shell("journalctl -u earsight"), "the watchdog restarted it")
    describes(ear, remote, "a press after the restart")


def try_the_installation():
    check(shell("earsight doctor").endswith("No problems."), "earsight doctor finds no problem")
    check(not shell("systemd-analyze verify earsight.service"), "systemd-analyze verify is clean")
    exposure = re.findall(r": (\d+\.\d) ", shell("systemd-analyze security earsight"))[-1]
    check(float(exposure) <= 3, f"systemd-analyze security scores {exposure}")
    shell("/src/systemd/uninstall --purge")
    left = shell("find /etc /opt /usr/local /var/lib -iname '*earsight*'")
    left += shell("grep earsight /etc/passwd /etc/group || true")
    check(not left, f"uninstall leaves nothing behind{left}")


if __name__ == "__main__":
    with Voice() as voice:
        ear = Ear(voice)
        notify("READY=1")
        try:
            try_the_service(ear)
            try_the_installation()
        finally:
            recording = to_wav(np.fromfile(RECORDING, np.int16))
            Path("/dev/virtio-ports/heard").write_bytes(recording)
    print("All checks passed.")
