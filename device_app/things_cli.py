"""The `earsight things` commands."""

import json
import logging
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from captioner.errors import EarsightError
from device_app.options import config_option, device_option, json_option, model_option, state_option

if TYPE_CHECKING:
    from device_app.settings import Settings
    from device_app.teaching import Lesson

POSE_S = 1.5  # to move the thing, after being told to

log = logging.getLogger(__name__)


@click.group()
@click.option("--state", type=click.Path(), metavar="DIR", help="The device's own folder.")
@click.pass_context
def things(context: click.Context, state: str | None) -> None:
    """Teach it your own things, so that a description starts with their name."""
    if state:
        context.default_map = {command: {"state": state} for command in things.commands}


@things.command()
@config_option
@device_option("--camera", "auto|DEVICE|VIDEO|FOLDER", "Where pictures come from.")
@device_option("--audio", "auto|DEVICE|FOLDER", "Where the guidance goes.")
@model_option
@state_option
@click.argument("name")
@click.argument("photos", nargs=-1, metavar="[PHOTO]...")
def add(
    config: Path | None,
    camera: str | None,
    audio: str | None,
    model: Path | None,
    state: Path,
    name: str,
    photos: tuple[str, ...],
) -> None:
    """Teach a thing from about four photos. With none, it uses the camera and guides you."""
    from captioner.describer import Describer
    from device_app.hardware.voice import printable
    from device_app.photos import shot_of
    from device_app.settings import load_settings
    from device_app.teaching import Lesson
    from device_app.things import Things, checked_name

    if Path(name).suffix and os.path.isfile(name):  # noqa: PTH113  (it never raises)
        raise click.UsageError('give the name first, as in: things add "my keys" PHOTO...')
    lesson = Lesson(checked_name(name), Describer(model))
    if not photos:
        return _from_camera(lesson, load_settings(config), camera, audio, state)
    for photo in photos:
        try:
            lesson.add(shot_of(photo))
        except EarsightError as error:
            log.error("%s: %s", printable(click.format_filename(photo)), error)
    click.echo(lesson.keep(Things(state)))
    sys.exit(int(lesson.views < len(photos)))


def _from_camera(
    lesson: "Lesson", settings: "Settings", camera: str | None, audio: str | None, state: Path
) -> None:
    from device_app import phrases
    from device_app.assembly import open_camera
    from device_app.errors import SpeakerError, StateError, ThingError, VoiceError
    from device_app.hardware.camera import LiveCamera
    from device_app.hardware.speaker import Playback, open_speaker
    from device_app.hardware.voice import Voice
    from device_app.sound import CLICK
    from device_app.teaching import guide
    from device_app.things import Things

    speech = settings.speech
    speaker = open_speaker(audio or speech.device)
    with ExitStack() as parts:
        voice = parts.enter_context(Voice(speech.voice, speech.rate_wpm))
        source = open_camera(parts, camera or settings.camera.device, settings.camera)

        def say(words: str) -> None:
            click.echo(words)
            speaker.play(Playback(voice.say(words), True, speech.volume_percent))

        def ask(words: str) -> None:
            say(words)
            time.sleep(POSE_S if isinstance(source, LiveCamera) else 0)

        try:
            guide(lesson, source, ask, lambda: speaker.play(Playback(CLICK, False)))
            say(lesson.keep(Things(state)))
        except (SpeakerError, VoiceError):
            raise
        except EarsightError as error:
            say(str(error) if isinstance(error, ThingError | StateError) else phrases.fault(error))
            raise


@things.command("list")
@json_option
@model_option
@state_option
def list_things(as_json: bool, model: Path | None, state: Path) -> None:
    """Show what is taught."""
    from captioner.describer import Describer
    from device_app.things import Things

    taught = Things(state).load(Describer(model).appearance_maker)
    for thing in taught:
        counts = {"views": (len(thing.appearances) + 1) // 2, "barcodes": len(thing.barcodes)}
        if as_json:
            click.echo(json.dumps({"name": thing.name, **counts, "outdated": thing.outdated}))
        else:
            note = " The model has changed: teach it again." if thing.outdated else ""
            click.echo(
                "{}: views {views}, barcodes {barcodes}.{}".format(thing.name, note, **counts)
            )
    if not (taught or as_json):
        click.echo(f"Nothing is taught in {state}.")


@things.command()
@state_option
@click.argument("name")
def remove(state: Path, name: str) -> None:
    """Forget a thing."""
    from device_app.things import Things, checked_name

    Things(state).remove(name)
    click.echo(f"Forgotten: {checked_name(name)}.")
