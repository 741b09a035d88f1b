"""The stand-in for the button: each line of standard input is a gesture."""

import logging
import os
import threading

from device_app.events import Action, Post, TypedLine

ACTIONS: dict[str, Action] = {"": "describe", "r": "read", "a": "again", "s": "status"}
HELP = "Enter describes. r reads, a says it again and s gives the status, each followed by Enter."

log = logging.getLogger(__name__)


def listen_to_keyboard(post: Post) -> None:
    threading.Thread(target=_read_lines, args=(post,), name="Keyboard", daemon=True).start()


def _read_lines(post: Post) -> None:
    try:
        # Not sys.stdin, whose lock Python needs at exit while this thread still holds it.
        with os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace") as lines:
            if lines.isatty():
                log.info(HELP)
            for line in lines:
                if action := ACTIONS.get(line.strip().lower()):
                    typed = TypedLine(action, waits_its_turn=not lines.isatty())
                    post(typed)
                    typed.taken.wait()
                else:
                    log.warning("%r is not a gesture. %s", line.strip()[:20], HELP)
    finally:
        post("end of input")
