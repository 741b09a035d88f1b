"""`earsight describe` and `read`: what the wearer would hear for photo files."""

import json
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import click

from captioner.describer import LookChoice
from captioner.errors import PictureError
from captioner.reading.codes import Code
from captioner.reading.trust import Line
from device_app import phrases
from device_app.errors import CameraError
from device_app.eyes import Eyes
from device_app.hardware.camera import LiveCamera
from device_app.hardware.camera_finder import CameraFinder
from device_app.hardware.voice import printable
from device_app.narrator import Narrator
from device_app.settings import load_settings
from device_app.shot import Shot

Result = dict[str, Any]  # the JSON object for one photo
Say = Callable[[str], None]

log = logging.getLogger(__name__)


def describe_photo(
    eyes: Eyes,
    news: list[str],
    look: LookChoice,
    style: str | None,
    quick: bool,
    file: str,
    say: Say,
) -> Result:
    began_s = time.perf_counter()
    answer = eyes.describe(shot := shot_of(file), None, look, style)
    latency_ms, seen, parts = _ms_since(began_s), answer.seen, [answer.words]
    say(answer.words)
    for words in chain(() if quick else eyes.go_on(answer, shot, None), news):
        parts.append(words)
        say(words)
    news.clear()
    return {
        "file": file,
        "caption": seen.caption,
        "verdict": seen.verdict,
        "confidence": round(seen.confidence, 4),
        "look": seen.look,
        "spoken": " ".join(parts),
        "thing": answer.thing and answer.thing.name,
        "latency_ms": latency_ms,
        "whole_ms": _ms_since(began_s),
    }


def read_photo(eyes: Eyes, file: str, say: Say) -> Result:
    began_s, findings, parts, times_ms = time.perf_counter(), [], [], []
    for finding, words in eyes.read(shot_of(file), None):
        times_ms.append(_ms_since(began_s))
        findings.append(finding)
        parts.append(words)
        say(words)
    return {
        "file": file,
        "text": "\n".join(each.text for each in findings if isinstance(each, Line)),
        "codes": [each.text for each in findings if isinstance(each, Code)],
        "spoken": " ".join(parts),
        "latency_ms": _ms_since(began_s),
        "first_words_ms": times_ms[0],
    }


def shot_of(file: str) -> Shot:
    if not file.startswith(("/dev/video", "/dev/v4l/")):
        return Shot(Path(file))
    with LiveCamera(CameraFinder(file).find) as camera:
        return camera.capture(time.monotonic())


def serve(
    photos: Sequence[str],
    work: Callable[[str, Say], Result],
    as_json: bool,
    aloud: bool,
    wav: Path | None,
) -> bool:
    """Tells whether every photo could be opened."""
    narrator = Narrator(load_settings(None).speech, aloud, wav) if aloud or wav else None
    say, all_opened = narrator.say if narrator else lambda words: None, True
    with narrator or nullcontext():
        for file in photos:
            try:
                result = work(file, say)
            except (PictureError, CameraError) as error:
                result, all_opened = {"file": file, "error": str(error)}, False
                say(phrases.PHOTO_UNREADABLE)
            _show(result, as_json, with_name=len(photos) > 1)
            if narrator:
                narrator.wait()
    return all_opened


def _show(result: Result, as_json: bool, with_name: bool) -> None:
    name = printable(click.format_filename(result["file"]))
    if as_json:
        click.echo(json.dumps(result))
    elif "error" in result:
        log.error("%s: %s", name, result["error"])
    else:
        click.echo(f"{name}: {result['spoken']}" if with_name else result["spoken"])


def _ms_since(began_s: float) -> float:
    return round((time.perf_counter() - began_s) * 1000, 2)
