"""Loads the models while the daemon starts. A broken one is a fault to speak, not a crash."""

import logging
import threading
from collections.abc import Callable

from captioner.errors import EarsightError
from device_app import phrases
from device_app.events import Notice, Post
from device_app.eyes import Eyes

log = logging.getLogger(__name__)


class WarmUp(threading.Thread):
    def __init__(self, eyes: Eyes, post: Post) -> None:
        super().__init__(name="WarmUp")
        self.failed = False
        self._eyes, self._post = eyes, post
        self._try("model", phrases.MODEL_BROKEN, lambda: eyes.describer)  # before "ready" is said

    def run(self) -> None:
        if not self.failed:
            self._try("model", phrases.MODEL_BROKEN, self._eyes.warm_up)
        self._try("reader", phrases.READER_BROKEN, lambda: self._eyes.reader.warm_up())

    def _try(self, topic: str, words: str, load: Callable[[], object]) -> None:
        try:
            load()
        except Exception as error:
            self.failed = True
            expected = isinstance(error, EarsightError)
            log.error("%s", error if expected else f"the {topic} will not load: {error!r}")
            self._post(Notice(topic, words))
