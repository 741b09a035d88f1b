"""Plays cues and speech in order, and notices when the sound goes, returns or moves."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from functools import partial

from device_app import phrases
from device_app.errors import SpeakerError
from device_app.events import Notice, Post
from device_app.hardware.speaker import Playback, Speaker
from device_app.loop import POLL_S, Loop
from device_app.sound import SILENCE, Sound, duration_s

RETRY_S = 3.0

log = logging.getLogger(__name__)


class Player(Loop):
    def __init__(self, speaker: Speaker, volume_percent: int, post: Post) -> None:
        super().__init__()
        self.volume_percent = volume_percent
        self.working = True
        self._speaker = speaker
        self._post = post
        self._waiting: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._output = speaker.outputs()[0]
        self._failed_s = 0.0

    def cue(self, sound: Sound, stop: threading.Event) -> None:
        self.afterwards(partial(self._play, Playback(sound, False, self.volume_percent, stop)))

    def speak(
        self,
        sound: Sound,
        stop: threading.Event,
        on_start: Callable[[float], None] = lambda at_s: None,
        continues: bool = False,
    ) -> None:
        playback = Playback(sound, True, self.volume_percent, stop, on_start, continues)
        self.afterwards(partial(self._play, playback))

    def afterwards(self, task: Callable[[], None]) -> None:
        """Once all that is waiting has played, failed or been stopped."""
        self._waiting.put(task)

    def wake(self) -> None:
        self.afterwards(lambda: None)

    def step(self) -> None:
        try:
            task = self._waiting.get(timeout=POLL_S)
        except queue.Empty:
            task = self._look_for_outputs
        task()

    def _look_for_outputs(self) -> None:
        output, self._output = self._output, self._speaker.outputs()[0]
        if self.working and output != self._output:
            self._post(Notice("sound", phrases.SOUND_MOVED))
        elif not self.working and time.monotonic() - self._failed_s > RETRY_S:
            self._play(Playback(SILENCE, is_speech=False))

    def _play(self, playback: Playback) -> None:
        if playback.stop.is_set():
            return
        self.patience_s = Loop.patience_s + duration_s(playback.sound)
        try:
            self._speaker.play(playback)
        except SpeakerError as error:
            if self.working:
                log.error("%s", error)
            self.working, self._failed_s = False, time.monotonic()
            return
        if not self.working and not playback.stop.is_set():
            self.working, self._output = True, self._speaker.outputs()[0]
            self._post(Notice("sound", phrases.SOUND_BACK))
