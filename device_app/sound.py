"""Sound as samples: the cue tones, loudness, and WAV files."""

import io
import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Sound = NDArray[np.int16]  # mono
RATE_HZ = 22_050  # espeak-ng's


def _tones(*pitches_hz: int, each_s: float) -> Sound:
    times_s = np.arange(round(each_s * RATE_HZ)) / RATE_HZ
    swell = 12_000 * np.sin(np.pi * times_s / each_s) ** 0.5  # no pop at either end
    notes = [swell * np.sin(2 * np.pi * pitch_hz * times_s) for pitch_hz in pitches_hz]
    return np.concatenate(notes).astype(np.int16)


CLICK = _tones(1800, each_s=0.02)
HELD = _tones(900, 1350, each_s=0.05)
LEAD_IN = _tones(660, 880, each_s=0.1)
FAULT = _tones(440, 330, 220, each_s=0.2)
PAUSE = _tones(0, each_s=0.4)
SILENCE = _tones(0, each_s=0.02)


def duration_s(sound: Sound) -> float:
    return len(sound) / RATE_HZ


def at_volume(sound: Sound, percent: int) -> Sound:
    return (sound * np.float32(percent / 100)).astype(np.int16)


def without_end_pause(sound: Sound) -> Sound:
    """A press in the pause after the last word would be taken for "stop", and get no answer."""
    return sound[: np.flatnonzero(sound)[-1] + RATE_HZ // 20]


def to_wav(sound: Sound) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, RATE_HZ, len(sound), "NONE", ""))
        wav.writeframes(sound.tobytes())
    return file.getvalue()


def extend_wav(file: Path, sound: Sound) -> None:
    """Of a file that `to_wav` made. It is a whole WAV at every moment."""
    with file.open("r+b") as wav:
        size = wav.seek(0, io.SEEK_END) + wav.write(sound.tobytes())
        for length_at in (4, 40):  # each counts the bytes that follow it
            wav.seek(length_at)
            wav.write((size - length_at - 4).to_bytes(4, "little"))


def from_wav(content: bytes) -> Sound:
    with wave.open(io.BytesIO(content)) as wav:
        return np.frombuffer(wav.readframes(wav.getnframes()), np.int16)
