"""A V4L2 camera that may sleep, stall, vanish and come back."""

import math
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from captioner.errors import PictureError, StoppedError
from device_app import phrases
from device_app.errors import CameraError, NoCameraError
from device_app.events import Notice, Post
from device_app.hardware.frames import Frame, choose
from device_app.loop import POLL_S, Loop
from device_app.shot import Shot

os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "2")  # seconds; OpenCV's own is 10
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

# The driver gives the nearest size that it has. Uncompressed, more would be too slow over USB 2.
JPEG_SIZE, UNCOMPRESSED_SIZE = (2592, 1944), (1280, 720)
MJPG = cv2.VideoWriter.fourcc(*"MJPG")
FAILURES_TO_TELL = 3  # a camera that was just plugged in may refuse once or twice


def open_v4l2(node: Path, size: Sequence[int] | None = None) -> cv2.VideoCapture:
    """One size serves describing and reading: while a camera changes size, its button is deaf."""
    video = cv2.VideoCapture(str(node), cv2.CAP_V4L2)
    video.set(cv2.CAP_PROP_FOURCC, MJPG)  # before the size
    compressed = video.get(cv2.CAP_PROP_FOURCC) == MJPG
    width, height = size or (JPEG_SIZE if compressed else UNCOMPRESSED_SIZE)
    video.set(cv2.CAP_PROP_FRAME_WIDTH, width)
    video.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    video.set(cv2.CAP_PROP_CONVERT_RGB, float(video.get(cv2.CAP_PROP_FOURCC) != MJPG))
    return video


def as_shot(frame: cv2.typing.MatLike) -> Shot:
    """Of OpenCV's pixels, or of the JPEG that it passed on."""
    if frame.ndim < 3:
        return Shot(frame.tobytes())
    return Shot(np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), np.uint8))


class LiveCamera(Loop):
    """While awake it takes every frame from the driver, so none grows old in the queue.

    Frames are decoded only during a capture.
    """

    deadline_s = 4.0

    def __init__(
        self,
        find: Callable[[], Path | None],
        post: Post = lambda event: None,
        must_stream: Callable[[], bool] = lambda: False,
        linger_s: float = 0,
        open_video: Callable[[Path], cv2.VideoCapture] = open_v4l2,
    ) -> None:
        super().__init__()
        self._find = find
        self._post = post
        self._must_stream = must_stream
        self._linger_s = linger_s
        self._open_video = open_video
        self._video: cv2.VideoCapture | None = None
        self._node: Path | None = None
        self._first_frame_s = self._looked_s = self._awake_until_s = -math.inf
        self._frames: queue.SimpleQueue[Frame | CameraError] | None = None  # set while capturing
        self._roused = threading.Event()
        self._present = True
        self._failures = 0

    def capture(self, pressed_s: float, cancelled: threading.Event | None = None) -> Shot:
        frames = self._frames = queue.SimpleQueue[Frame | CameraError]()
        self.wake()
        try:
            return choose(self._until_deadline(frames, cancelled), pressed_s)
        finally:
            self._awake_until_s = time.monotonic() + self._linger_s
            self._frames = None

    def _until_deadline(
        self, frames: queue.SimpleQueue[Frame | CameraError], cancelled: threading.Event | None
    ) -> Iterator[Frame]:
        deadline_s = time.monotonic() + self.deadline_s
        while time.monotonic() < deadline_s:
            if cancelled and cancelled.is_set():
                raise StoppedError("a later press took over")
            with suppress(queue.Empty):
                frame = frames.get(timeout=0.02)
                if isinstance(frame, CameraError):
                    raise frame
                yield frame
        raise CameraError("the camera sent no picture in time")

    def wake(self) -> None:
        self._roused.set()

    def step(self) -> None:
        self._roused.clear()
        frames = self._frames
        try:
            if self._video is None or time.monotonic() - self._looked_s > POLL_S:
                self._look_for_camera()
            if frames or self._must_stream() or time.monotonic() < self._awake_until_s:
                self._take_frame()
                return
        except CameraError as error:
            if frames:
                frames.put(error)
            self._failures = self._failures + 1 if self._present else 0
            if self._failures == FAILURES_TO_TELL and self._must_stream():
                self._post(Notice("camera", phrases.CAMERA_SILENT))  # its button is dead too
        self.finish()
        self._roused.wait(POLL_S)

    def _look_for_camera(self) -> None:
        node, self._looked_s = self._find(), time.monotonic()
        if node != self._node:
            self.finish()
        if bool(node) != self._present or (node and self._node and node != self._node):
            self._post(Notice("camera", phrases.CAMERA_FOUND if node else phrases.CAMERA_MISSING))
        self._node, self._present = node, bool(node)

    def _take_frame(self) -> None:
        if self._node is None:
            raise NoCameraError("no camera is connected")
        if self._video is None:
            self._video, self._first_frame_s = self._open_video(self._node), math.inf
        if not self._video.grab():
            was_streaming = self._first_frame_s < math.inf
            self.finish()
            if was_streaming:
                return  # the next step opens it afresh, or finds it gone
            raise CameraError(f"{self._node} gives no picture: it is busy, forbidden or no camera")
        self._failures = 0
        # V4L2 stamps each frame on the monotonic clock.
        taken_s = self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000 or time.monotonic()
        self._first_frame_s = min(self._first_frame_s, time.monotonic())
        if frames := self._frames:
            retrieved, frame = self._video.retrieve()
            stream_age_s = time.monotonic() - self._first_frame_s
            if retrieved:
                with suppress(PictureError):  # USB drops parts of frames
                    frames.put(Frame(as_shot(frame), taken_s, stream_age_s))

    def finish(self) -> None:
        if self._video is not None:
            self._video.release()
            self._video = None
