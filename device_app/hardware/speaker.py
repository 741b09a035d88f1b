"""Where sound goes: an ALSA device, or a folder of WAV files."""

import math
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from device_app.errors import SpeakerError
from device_app.sound import LEAD_IN, RATE_HZ, Sound, at_volume, duration_s, extend_wav, to_wav

APLAY = ("aplay", "-q", "-traw", "-fS16_LE", "-c1", f"-r{RATE_HZ}", "-F20000", "-B200000")
SNIFFED_BYTES = 64  # aplay reads less than this for a header, and the rest once the device is set
DOZES_AFTER_S = 1.0  # an output that has been quiet for longer may swallow the first word


@dataclass
class Playback:
    """One sound on its way out."""

    sound: Sound
    is_speech: bool = True
    volume_percent: int = 100
    stop: threading.Event = field(default_factory=threading.Event)
    on_start: Callable[[float], None] = lambda at_s: None  # given the time of the first sample
    continues: bool = False  # a further part of the last message


class Speaker(Protocol):
    def play(self, playback: Playback) -> None:
        """Returns when the sound has ended or was stopped. Raises `SpeakerError`."""

    def outputs(self) -> list[str]:
        """Where sound would go now, best first."""


class AlsaSpeaker:
    """One `aplay` for each sound: ending it silences at once, and a bad driver cannot hang us."""

    grace_s = 3.0

    def __init__(self, device: str = "auto", pcm_list: Path = Path("/proc/asound/pcm")) -> None:
        self._device = device
        self._pcm_list = pcm_list
        self._last_sound_s = -math.inf

    def outputs(self) -> list[str]:
        if self._device != "auto":
            return [self._device]
        listing = self._pcm_list.read_text() if self._pcm_list.exists() else ""
        pcms = re.findall(r"^(\d+)-(\d+): (.*): playback", listing, re.MULTILINE)
        pcms.sort(key=lambda pcm: ("USB" not in pcm[2], "HDMI" in pcm[2].upper()))
        cards = [f"plughw:{int(card)},{int(device)}" for card, device, _ in pcms]
        logged_in = "XDG_RUNTIME_DIR" in os.environ  # then a sound server may be behind "default"
        return ["default", *cards] if logged_in or not cards else cards

    def play(self, playback: Playback) -> None:
        failures = []
        for output in self.outputs():
            try:
                return self._play_on(output, playback)
            except (OSError, SpeakerError, subprocess.TimeoutExpired) as error:
                failures.append(f"{output}: {error}")
        raise SpeakerError(f"no sound output works ({failures[0]})")

    def _play_on(self, output: str, playback: Playback) -> None:
        dozing = playback.is_speech and time.monotonic() - self._last_sound_s > DOZES_AFTER_S
        lead_in = LEAD_IN if dozing else LEAD_IN[:0]
        sound = at_volume(np.concatenate([lead_in, playback.sound]), playback.volume_percent)
        with os.fdopen(os.memfd_create("sound"), "r+b", buffering=0) as samples:
            os.pwrite(samples.fileno(), sound.tobytes(), 0)
            aplay = subprocess.Popen(
                [*APLAY, f"--device={output}"],
                stdin=samples,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            deadline_s = time.monotonic() + duration_s(sound) + self.grace_s
            started = ended = False
            try:
                while not ended and not playback.stop.wait(0.01 if started else 0.001):
                    ended = aplay.poll() is not None
                    if not started and samples.tell() > SNIFFED_BYTES:
                        started = True
                        playback.on_start(time.monotonic() + duration_s(lead_in))
                    if not ended and time.monotonic() > deadline_s:
                        raise SpeakerError("the device stalled")
            finally:
                aplay.kill()
                complaint = aplay.communicate(timeout=self.grace_s)[1]
        if ended and aplay.returncode:
            raise SpeakerError(complaint.rpartition(": ")[2].strip() or "aplay failed")
        if started and sound.any():
            self._last_sound_s = time.monotonic()


class FolderSpeaker:
    """Writes each message as the next numbered WAV file. Cues are left out."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        numbers = [int(file.stem) for file in folder.glob("*.wav") if file.stem.isdecimal()]
        self._count = max(numbers, default=0)

    def outputs(self) -> list[str]:
        return [str(self._folder)]

    def play(self, playback: Playback) -> None:
        if not playback.is_speech:
            return
        partial, last = self._folder / ".partial", self._folder / f"{self._count:06}.wav"
        sound = at_volume(playback.sound, playback.volume_percent)
        try:
            if playback.continues and last.exists():
                extend_wav(last, sound)
            else:
                partial.write_bytes(to_wav(sound))
                partial.rename(self._folder / f"{self._count + 1:06}.wav")
                self._count += 1
        except OSError as error:
            raise SpeakerError(f"cannot write to {self._folder}: {error.strerror}") from None
        playback.on_start(time.monotonic())


def open_speaker(device: str) -> Speaker:
    is_folder = device != "auto" and Path(device).is_dir()
    return FolderSpeaker(Path(device)) if is_folder else AlsaSpeaker(device)
