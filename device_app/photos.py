"""`earsight describe`: what the wearer would hear for photo files."""

import json
import logging
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from captioner.describer import Describer, LookChoice
from captioner.errors import PictureError
from captioner.picture import Picture, read_picture
from device_app import phrases
from device_app.errors import CameraError, SpeakerError
from device_app.hardware.camera import LiveCamera
from device_app.hardware.camera_finder import CameraFinder
from device_app.hardware.speaker import Playback, open_speaker
from device_app.hardware.voice import Voice, printable
from device_app.settings import SpeechSettings
from device_app.sound import PAUSE, Sound, to_wav

log = logging.getLogger(__name__)


def describe_photo(
    describer: Describer, file: str, look: LookChoice, style: str | None
) -> dict[str, Any]:
    """The JSON object for one photo."""
    began_s = time.perf_counter()
    try:
        picture = _picture(file)
    except (PictureError, CameraError) as error:
        return {"file": file, "error": str(error)}
    seen = describer.describe(picture, look=look, style=style)
    return {
        "file": file,
        "caption": seen.caption,
        "verdict": seen.verdict,
        "confidence": round(seen.confidence, 4),
        "look": seen.look,
        "spoken": phrases.description(seen),
        "thing": None,
        "latency_ms": round((time.perf_counter() - began_s) * 1000, 2),
    }


def _picture(file: str) -> Picture:
    if not file.startswith(("/dev/video", "/dev/v4l/")):
        return read_picture(Path(file))
    with LiveCamera(CameraFinder(file).find) as camera:
        return camera.capture(time.monotonic())


def show(result: dict[str, Any], as_json: bool, with_name: bool) -> None:
    name = printable(click.format_filename(result["file"]))
    if as_json:
        click.echo(json.dumps(result))
    elif "error" in result:
        log.error("%s: %s", name, result["error"])
    else:
        click.echo(f"{name}: {result['spoken']}" if with_name else result["spoken"])


class Narrator:
    """Speaks results aloud, into a WAV file, or both. With no sound card it makes the file."""

    def __init__(self, voice: Voice, speech: SpeechSettings, aloud: bool, wav: Path | None) -> None:
        self._voice = voice
        self._volume_percent = speech.volume_percent
        self._speaker = open_speaker(speech.device) if aloud else None
        self._wav = wav
        self._sounds: list[Sound] = []
        self._speaker_failed = False

    def say(self, result: dict[str, Any]) -> None:
        sound = self._voice.say(result.get("spoken", phrases.PHOTO_UNREADABLE))
        if self._speaker:
            try:
                self._speaker.play(Playback(sound, volume_percent=self._volume_percent))
            except SpeakerError:
                self._speaker, self._speaker_failed = None, True
        if self._wav or self._speaker_failed:
            self._sounds += [sound, PAUSE]

    def save(self) -> None:
        if self._sounds:
            wav = _write(self._wav, self._sounds)
            if self._speaker_failed:
                log.warning("No sound card works here, so the speech is in %s", wav)


def _write(wav: Path | None, sounds: Sequence[Sound]) -> Path:
    try:
        if wav is None:
            fd, name = tempfile.mkstemp(prefix="earsight-", suffix=".wav")
            os.close(fd)
            wav = Path(name)
        wav.write_bytes(to_wav(np.concatenate(sounds)))
    except OSError as error:
        raise SpeakerError(f"cannot write {wav or 'a WAV file'}: {error.strerror}") from None
    return wav
