"""The main loop: it decides whose turn it is to speak, and never waits for hardware."""

import logging
import math
import queue
import threading
from time import monotonic

from device_app import phrases, service_manager
from device_app.actions import REPEATABLE
from device_app.events import Event, KeyEvent, Notice, TypedLine
from device_app.gestures import Gestures, Request
from device_app.loop import hung_loops
from device_app.player import Player
from device_app.responder import Responder
from device_app.sound import CLICK, FAULT, HELD
from device_app.turn import Turn

log = logging.getLogger(__name__)


class Daemon:
    def __init__(
        self,
        events: queue.SimpleQueue[Event],
        gestures: Gestures,
        responder: Responder,
        player: Player,
    ) -> None:
        self._events = events
        self._gestures = gestures
        self._responder = responder
        self._player = player
        self._turn = Turn("silence", monotonic(), over=True)
        self._last_message: list[str] = []
        self._notices: dict[str, Notice] = {}
        self._typed: TypedLine | None = None
        self._input_ended = False
        self._hung = False
        self._check_due_s = 0.0

    @property
    def idle(self) -> bool:
        return self._turn.over and self._gestures.due_s == math.inf

    def run(self) -> None:
        """Serves until it is told to quit, or has finished after the end of input."""
        service_manager.notify("READY=1")
        while (event := self._next_event()) != "quit":
            self._handle(event)
            if not self._gestures.key_is_down:
                self._turn.may_speak.set()
            free = self.idle and self._events.empty()
            if free and not self._start_what_waits() and self._input_ended:
                break
            if monotonic() >= self._check_due_s:
                self._check_health()
        service_manager.notify("STOPPING=1")
        self._turn.cancel()

    def _next_event(self) -> Event | None:
        wait_s = min(self._gestures.due_s, self._check_due_s) - monotonic()
        try:
            return self._events.get(timeout=max(wait_s, 0))
        except queue.Empty:
            return None

    def _handle(self, event: Event | None) -> None:
        match event:
            case None:
                self._serve(self._gestures.on_time(monotonic()))
            case KeyEvent():
                self._serve(self._gestures.on_time(event.at_s))
                self._serve(self._gestures.on_key(event, self._turn.speaking))
            case TypedLine(waits_its_turn=True):
                self._typed = event
            case TypedLine():
                self._serve_typed(event)
            case Notice():
                self._notices[event.topic] = event
            case "end of input":
                self._input_ended = True

    def _serve_typed(self, typed: TypedLine) -> None:
        silences = typed.action == "describe" and self._turn.speaking
        self._serve(Request("silence" if silences else typed.action, monotonic()))
        self._turn.may_speak.set()
        typed.taken.set()

    def _serve(self, request: Request | None) -> None:
        if request is None:
            return
        self._close_turn(meant=not request.replaces)
        self._turn = Turn(request.action, request.pressed_s, self._last_message)
        if request.action != "silence":
            cue = FAULT if self._hung else HELD if request.by_hold else CLICK
            self._player.cue(cue, self._turn.cancelled)
        self._responder.take(self._turn)

    def _close_turn(self, meant: bool = True) -> None:
        turn = self._turn
        if meant and turn.parts and (turn.started_s or turn.over) and turn.cause in REPEATABLE:
            cut_short = turn.cause == "read" and turn.started_s and not turn.complete
            self._last_message = [*turn.parts, phrases.CUT_SHORT] if cut_short else turn.parts
        turn.cancel()
        self._keep_unheard_notice()

    def _keep_unheard_notice(self) -> None:
        notice = self._turn.cause
        if isinstance(notice, Notice) and self._turn.started_s is None:
            self._notices = {notice.topic: notice} | self._notices

    def _start_what_waits(self) -> bool:
        self._keep_unheard_notice()
        if self._notices and self._player.working:
            self._close_turn()
            self._turn = Turn(self._notices.pop(next(iter(self._notices))), monotonic())
            self._turn.may_speak.set()
            self._responder.take(self._turn)
        elif self._typed:
            typed, self._typed = self._typed, None
            self._serve_typed(typed)
        else:
            return False
        return True

    def _check_health(self) -> None:
        """Feeds systemd's watchdog only while every thread is getting on with its work."""
        self._check_due_s = monotonic() + service_manager.watchdog_interval_s()
        hung = hung_loops()
        if not hung:
            service_manager.notify("WATCHDOG=1")
        elif not self._hung:
            log.error("%s has hung", " and ".join(hung))
            self._player.cue(FAULT, threading.Event())
        self._hung = bool(hung)
