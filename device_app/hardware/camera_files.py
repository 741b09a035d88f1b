"""Stand-ins for the camera: a folder of photos, and a video file."""

import threading
from pathlib import Path

import cv2

from captioner.errors import PictureError
from device_app.errors import CameraError, NoCameraError
from device_app.hardware.camera import as_shot
from device_app.shot import Shot

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif"}


def photos_in(folder: Path) -> list[Path]:
    files = (file for file in folder.glob("*") if not file.name.startswith("."))
    return sorted(file for file in files if file.suffix.lower() in PHOTO_SUFFIXES)


class FolderCamera:
    """Shows the next photo, by name, at each capture, and starts again after the last."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._photos: list[Path] = []

    def capture(self, pressed_s: float, cancelled: threading.Event | None = None) -> Shot:
        self._photos = self._photos or photos_in(self._folder)[::-1]
        if not self._photos:
            raise NoCameraError(f"{self._folder} holds no photos")
        photo = self._photos.pop()
        try:
            return Shot(photo)
        except PictureError as error:
            raise PictureError(f"{photo}: {error}") from None


class VideoCamera:
    """Moves on one second at each capture, and starts again at the end."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._position_ms = 0

    def capture(self, pressed_s: float, cancelled: threading.Event | None = None) -> Shot:
        for position_ms in (self._position_ms, 0):
            video = cv2.VideoCapture(str(self._file.absolute()), cv2.CAP_FFMPEG)
            if position_ms:
                video.set(cv2.CAP_PROP_POS_MSEC, position_ms)
            decoded, bgr = video.read()
            video.release()
            if decoded:
                self._position_ms = position_ms + 1000
                return as_shot(bgr)
        raise CameraError(f"{self._file} is not a video that can be read")
