"""Speech for the commands that take photos."""

import logging
import os
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

import numpy as np

from device_app.errors import SpeakerError
from device_app.hardware.speaker import Playback, open_speaker
from device_app.hardware.voice import Voice
from device_app.settings import SpeechSettings
from device_app.sound import PAUSE, Sound, to_wav

log = logging.getLogger(__name__)


class Narrator:
    """Speaks aloud, into a WAV file, or both. With no sound card it makes the file.

    It speaks on a thread of its own, so that the next line is read meanwhile.
    """

    def __init__(self, speech: SpeechSettings, aloud: bool, wav: Path | None) -> None:
        self._voice = Voice(speech.voice, speech.rate_wpm)
        self._volume_percent = speech.volume_percent
        self._speaker = open_speaker(speech.device) if aloud else None
        self._wav = wav
        self._sounds: list[Sound] = []
        self._speaker_failed = False
        self._thread, self._stop = ThreadPoolExecutor(1), threading.Event()
        self._pending: list[Future[None]] = []

    def say(self, words: str) -> None:
        self._pending.append(self._thread.submit(self._say, words))

    def wait(self) -> None:
        while self._pending:
            self._pending.pop(0).result()

    def _say(self, words: str) -> None:
        sound = self._voice.say(words)
        if self._speaker:
            try:
                self._speaker.play(Playback(sound, True, self._volume_percent, self._stop))
            except SpeakerError:
                self._speaker, self._speaker_failed = None, True
        if self._wav or self._speaker_failed:
            self._sounds += [sound, PAUSE]

    def __enter__(self) -> Self:
        self._voice.__enter__()
        return self

    def __exit__(self, fault: object, *_: object) -> None:
        self._stop.set()
        self._thread.shutdown(cancel_futures=True)
        self._voice.__exit__()
        if self._sounds and not fault:
            wav = _write(self._wav, self._sounds)
            if self._speaker_failed:
                log.warning("No sound card works here, so the speech is in %s", wav)


def _write(wav: Path | None, sounds: Sequence[Sound]) -> Path:
    try:
        if wav is None:
            fd, name = tempfile.mkstemp(prefix="earsight-", suffix=".wav")
            os.close(fd)
            wav = Path(name)
        wav.write_bytes(to_wav(np.concatenate(sounds)))
    except OSError as error:
        raise SpeakerError(f"cannot write {wav or 'a WAV file'}: {error.strerror}") from None
    return wav
