"""The describer as the daemon needs it: a broken bundle is a fault to speak, not a crash."""

import logging
import threading
from pathlib import Path

from captioner.describer import Describer
from captioner.description import Description
from captioner.errors import BundleError
from captioner.picture import Picture
from device_app import phrases
from device_app.events import Notice, Post

log = logging.getLogger(__name__)


class Model:
    def __init__(self, bundle: Path | None, post: Post) -> None:
        self.fault: str | None = None
        self._post = post
        self._warming = threading.Thread(target=self._warm_up, name="WarmUp")
        try:
            self._describer = Describer(bundle)
        except Exception as error:
            self._report(error)
        self._warming.start()

    def describe(self, picture: Picture) -> Description:
        self.wait_until_warm()
        if self.fault:
            raise BundleError(self.fault)
        return self._describer.describe(picture)

    def wait_until_warm(self) -> None:
        self._warming.join()

    def _warm_up(self) -> None:
        try:
            if not self.fault:
                self._describer.warm_up()
        except Exception as error:
            self._report(error)

    def _report(self, error: Exception) -> None:
        expected = isinstance(error, BundleError)
        self.fault = str(error) if expected else f"the model will not load: {error!r}"
        log.error("%s", self.fault)
        self._post(Notice("model", phrases.MODEL_BROKEN))
