"""Words to sound, checked and within a deadline."""

import json
import os
import re
import socket
import subprocess
import sys
import wave
from contextlib import suppress
from typing import Self

from device_app.errors import UnknownVoiceError, VoiceError
from device_app.hardware import synthesiser
from device_app.sound import Sound, from_wav, without_end_pause

STANDARD_VOICE = "en-us"
MOST_CHARACTERS = 1000
START_DEADLINE_S = 10.0
AUDIBLE = 500  # of 32,767; speech peaks above 10,000


def printable(text: str) -> str:
    """Control characters are commands to espeak and to terminals, so they become spaces."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


class Voice:
    """espeak-ng through pyttsx3, which passes text on with SSML and [[phonemes]] switched off."""

    deadline_s = 3.0

    def __init__(self, name: str = STANDARD_VOICE, rate_wpm: int = 175) -> None:
        self.name = name
        self.rate_wpm = rate_wpm

    def say(self, words: str) -> Sound:
        """The sound of the first `MOST_CHARACTERS` of `words`. It is never silent."""
        try:
            return self._synthesise(words)
        except UnknownVoiceError:
            raise
        except VoiceError:
            return self._synthesise(words)

    def _synthesise(self, words: str) -> Sound:
        words = printable(words[:MOST_CHARACTERS])
        file = re.sub(r"(?i)^en-gb(?=\+|$)", "en", self.name)  # the one accent filed differently
        request = {"words": words, "voice": file, "rate_wpm": self.rate_wpm}
        reply = b""
        with suppress(OSError, ValueError, EOFError, wave.Error):
            self._wav.truncate(0)
            self._line.sendall(json.dumps(request).encode() + b"\n")
            reply = self._line.recv(1)
            self._line.settimeout(self.deadline_s)
            if reply == synthesiser.DONE:
                self._wav.seek(0)
                sound = from_wav(self._wav.read())
                if sound.max(initial=0) > AUDIBLE:
                    return without_end_pause(sound)
        self.__exit__()
        with suppress(OSError):  # the next sentence tries again
            self.__enter__()
        if reply == synthesiser.UNKNOWN_VOICE:
            raise UnknownVoiceError(f"espeak-ng has no voice called {self.name!r}")
        raise VoiceError("the synthesiser made no sound; is espeak-ng installed?")

    def __enter__(self) -> Self:
        self._wav = os.fdopen(os.memfd_create("speech"), "r+b", buffering=0)  # needs no disk
        self._line, far_end = socket.socketpair()
        self._line.settimeout(START_DEADLINE_S)
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", synthesiser.__file__, str(self._wav.fileno())],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[self._wav.fileno()],
                # espeak-ng greets a PulseAudio server, even a remote one, though it plays nothing.
                env=os.environ | {"PULSE_SERVER": "unix:/dev/null"},
            )
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._wav.close()
        self._line.close()
