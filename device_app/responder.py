"""Works through one turn at a time: act, phrase, speak, record."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from captioner.errors import EarsightError, StoppedError
from device_app import phrases
from device_app.actions import Actions
from device_app.charge import Meter
from device_app.errors import UnknownVoiceError
from device_app.events import Action, Notice, Post
from device_app.hardware.voice import STANDARD_VOICE, Voice, printable
from device_app.loop import POLL_S, Loop
from device_app.player import Player
from device_app.recorder import Recorder
from device_app.sound import FAULT, Sound
from device_app.turn import Turn

PARTS_AHEAD = 3

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Responder(Loop):
    actions: Actions
    voice: Voice
    player: Player
    recorder: Recorder
    sysfs: Path
    post: Post
    echo: Callable[[str], None]

    def __post_init__(self) -> None:
        super().__init__()
        self._turns: queue.SimpleQueue[Turn | None] = queue.SimpleQueue()

    def take(self, turn: Turn) -> None:
        self._turns.put(turn)

    def wake(self) -> None:
        self._turns.put(None)

    def step(self) -> None:
        try:
            turn = self._turns.get(timeout=5 * POLL_S)
        except queue.Empty:
            return
        if turn is None:
            return
        try:
            if isinstance(turn.cause, Notice):
                self._begin(turn, turn.cause.words)
            else:
                self._answer(turn, turn.cause)
        finally:
            if turn.parts:
                self.echo("\n")
                self.player.afterwards(lambda: self._end(turn))
            else:
                self._end(turn)

    def _answer(self, turn: Turn, action: Action) -> None:
        parts = self._perform(turn, action)
        with Meter(self.sysfs) as meter:
            turn.row.queue_ms = turn.lap_ms(monotonic())
            if words := next(parts, None):
                self._begin(turn, words)
        if turn.row.outcome == "spoken":
            self._go_on(turn, parts)
        turn.row.spoken = " ".join(turn.parts) or None
        self.recorder.record(turn.row, meter)

    def _perform(self, turn: Turn, action: Action) -> Iterator[str]:
        try:
            parts = self.actions.perform(action, turn)
            while not turn.cancelled.is_set() and (words := next(parts, None)):
                yield words
        except StoppedError:
            return
        except Exception as error:
            _note_fault(turn, error)
            yield phrases.fault(error)

    def _begin(self, turn: Turn, words: str) -> None:
        """Returns when the sound starts, or when it is clear that it will not."""
        row, settled = turn.row, threading.Event()
        sound = self._voiced(turn, words)
        row.voice_ms = turn.lap_ms(monotonic())
        turn.may_speak.wait()
        row.release_ms = turn.lap_ms(monotonic())
        if turn.cancelled.is_set():
            return

        def on_start(at_s: float) -> None:
            turn.started_s = at_s
            settled.set()

        ended = turn.add(words)
        self.player.speak(sound, turn.cancelled, on_start)
        self.player.afterwards(ended)
        self.player.afterwards(settled.set)
        settled.wait()
        self.echo(words)
        if turn.started_s is None or sound is FAULT:
            row.outcome = "cancelled" if turn.cancelled.is_set() else "unheard"
        else:
            row.outcome, row.output_ms = "spoken", turn.lap_ms(turn.started_s)
            row.latency_ms = round((turn.started_s - turn.pressed_s) * 1000, 2)

    def _go_on(self, turn: Turn, parts: Iterator[str]) -> None:
        """Keeps a little ahead of the speech: what is stopped need never be read."""
        room = threading.Semaphore(PARTS_AHEAD)
        for words in parts:
            sound = self._voiced(turn, words)
            self.progressed()
            while not (room.acquire(timeout=POLL_S) or self.closing.is_set()):
                self.progressed()  # the player has its own watch for hangs
            if turn.cancelled.is_set() or not self.player.working:
                return
            ended = turn.add(words)
            self.player.speak(sound, turn.cancelled, continues=True)
            self.player.afterwards(ended)
            self.player.afterwards(room.release)
            self.echo(f" {words}")
        turn.complete = not turn.cancelled.is_set()

    def _voiced(self, turn: Turn, words: str) -> Sound:
        try:
            return self.voice.say(words)
        except Exception as error:
            _note_fault(turn, error)
            if not isinstance(error, UnknownVoiceError) or self.voice.name == STANDARD_VOICE:
                return FAULT
        self.voice.name = STANDARD_VOICE
        self.post(Notice("voice", phrases.VOICE_UNKNOWN))
        return self._voiced(turn, words)

    def _end(self, turn: Turn) -> None:
        turn.over = True
        self.post("progress")


def _note_fault(turn: Turn, error: Exception) -> None:
    expected = isinstance(error, EarsightError)
    turn.row.fault = printable(str(error) if expected else repr(error))
    log.error("%s", turn.row.fault, exc_info=None if expected else error)
