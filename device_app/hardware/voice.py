"""Words to sound, checked and within a deadline."""

import json
import os
import select
import subprocess
import sys
import wave
from contextlib import suppress
from typing import Self

from device_app.errors import UnknownVoiceError, VoiceError
from device_app.hardware import synthesiser
from device_app.sound import Sound, from_wav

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
        self._has_spoken = False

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
        request = {"words": words, "voice": self.name, "rate_wpm": self.rate_wpm}
        reply = b""
        with suppress(OSError, EOFError, wave.Error):
            os.ftruncate(self._wav_fd, 0)
            os.write(self._request_fd, json.dumps(request).encode() + b"\n")
            deadline_s = self.deadline_s if self._has_spoken else START_DEADLINE_S
            if select.select([self._reply_fd], [], [], deadline_s)[0]:
                reply = os.read(self._reply_fd, 1)
            if reply == synthesiser.DONE:
                sound = from_wav(os.pread(self._wav_fd, os.fstat(self._wav_fd).st_size, 0))
                if sound.max(initial=0) > AUDIBLE:
                    self._has_spoken = True
                    return sound
        self.__exit__()
        self.__enter__()
        if reply == synthesiser.UNKNOWN_VOICE:
            raise UnknownVoiceError(f"espeak-ng has no voice called {self.name!r}")
        raise VoiceError("the synthesiser made no sound; is espeak-ng installed?")

    def __enter__(self) -> Self:
        self._wav_fd = os.memfd_create("speech")  # in memory: a full disk must not stop speech
        self._reply_fd, their_reply_fd = os.pipe()
        their_request_fd, self._request_fd = os.pipe()
        shared_fds = (self._wav_fd, their_reply_fd)
        self.process = subprocess.Popen(
            [sys.executable, "-P", synthesiser.__file__, *map(str, shared_fds)],
            stdin=their_request_fd,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=shared_fds,
            # espeak-ng greets a PulseAudio server, even a remote one, though it plays nothing.
            env=os.environ | {"PULSE_SERVER": "unix:/dev/null"},
        )
        os.close(their_reply_fd)
        os.close(their_request_fd)
        self._has_spoken = False
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        for fd in (self._wav_fd, self._reply_fd, self._request_fd):
            os.close(fd)
