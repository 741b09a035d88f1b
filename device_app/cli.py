"""The `earsight` command. Each subcommand imports what it needs, so that all start quickly."""

import json
import logging
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from captioner.errors import EarsightError
from device_app.options import (
    PATH,
    config_option,
    device_option,
    json_option,
    model_option,
    photos_argument,
    speak_option,
    state_option,
    sysfs_option,
    wav_option,
)
from device_app.things_cli import things


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except EarsightError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands)
@click.version_option(package_name="earsight")
def main() -> None:
    """An offline seeing aid: press a button, hear what is in front of you."""
    logging.basicConfig(format="%(message)s", force=True)
    logging.getLogger("device_app").setLevel(logging.INFO)


@main.command()
@json_option
@speak_option
@wav_option
@model_option
@click.option("--look", type=click.Choice(["auto", "glance", "close"]), default="auto")
@click.option("--style", metavar="NAME", help="Use the wording of one training set.")
@click.option("--quick", is_flag=True, help="Stop where the device would start to speak.")
@state_option
@photos_argument
def describe(
    as_json: bool,
    speak: bool,
    wav: Path | None,
    model: Path | None,
    look: Any,
    style: str | None,
    quick: bool,
    state: Path,
    photos: tuple[str, ...],
) -> None:
    """Describe photos. A PHOTO may also be a camera, such as /dev/video0."""
    from device_app.eyes import Eyes
    from device_app.photos import describe_photo, serve

    news = list[str]()
    eyes = Eyes(model, state, news.append)
    eyes.warm_up(look)
    work = partial(describe_photo, eyes, news, look, style, quick)
    sys.exit(0 if serve(photos, work, as_json, speak, wav) else 1)


@main.command()
@json_option
@speak_option
@wav_option
@state_option
@photos_argument
def read(
    as_json: bool, speak: bool, wav: Path | None, state: Path, photos: tuple[str, ...]
) -> None:
    """Read the text and barcodes in photos. A PHOTO may also be a camera."""
    from device_app.eyes import Eyes
    from device_app.photos import read_photo, serve

    eyes = Eyes(None, state)
    eyes.reader.warm_up()
    sys.exit(0 if serve(photos, partial(read_photo, eyes), as_json, speak, wav) else 1)


main.add_command(things)


@main.command()
@config_option
@device_option("--camera", "auto|DEVICE|VIDEO|FOLDER", "Where pictures come from.")
@device_option("--button", "auto|DEVICE|keyboard", "Where presses come from.")
@device_option("--audio", "auto|DEVICE|FOLDER", "Where speech goes.")
@sysfs_option
@model_option
@state_option
def run(
    config: Path | None,
    camera: str | None,
    button: str | None,
    audio: str | None,
    sysfs: Path,
    model: Path | None,
    state: Path,
) -> None:
    """Be the device: wait for presses and answer them."""
    from device_app.assembly import run_device

    sys.exit(0 if run_device(config, camera, button, audio, sysfs, model, state) else 1)


@main.command()
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print every row as CSV.")
@click.option("--last", type=click.IntRange(0), default=20, help="How many presses to list.")
@state_option
def log(as_json: bool, as_csv: bool, last: int, state: Path) -> None:
    """Show the latest presses, and a summary of them all."""
    from device_app.journal import Journal
    from device_app.log_report import row_line, summary, write_csv

    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    rows = Journal(state).rows()
    if as_json:
        for row in rows:
            click.echo(json.dumps(asdict(row)))
    elif as_csv:
        write_csv(rows, sys.stdout)
    elif rows:
        click.echo("\n".join([*map(row_line, rows[max(len(rows) - last, 0) :]), *summary(rows)]))
    else:
        click.echo(f"No presses are recorded in {state}.")


@main.command()
@json_option
@click.option(
    "--model",
    "models",
    type=PATH,
    metavar="DIR",
    multiple=True,
    help="A bundle; repeat it to compare.",
)
@sysfs_option
@click.option(
    "--seconds",
    type=click.FloatRange(0, 86_400),
    metavar="N",
    help="How long to work, and to idle. By default, long enough for the gauge.",
)
@click.option("--calibrate", is_flag=True, help="Save the first model's draw for `run` to use.")
@state_option
@click.argument("photos", nargs=-1, required=True, type=PATH, metavar="PHOTO...")
def bench(
    as_json: bool,
    models: tuple[Path, ...],
    sysfs: Path,
    seconds: float | None,
    calibrate: bool,
    state: Path,
    photos: tuple[Path, ...],
) -> None:
    """Measure each model's latency, memory and mAh an image."""
    from captioner.bundle import Bundle
    from device_app.bench import measure_apart, readable
    from device_app.bench_report import calibration_from, table
    from device_app.calibration import save_calibration

    for model in models:
        Bundle(model)  # refuse a broken one now, not after the others' long runs
    usable = readable(photos)
    results = [measure_apart(model, usable, sysfs, seconds) for model in models or [None]]
    click.echo("\n".join(map(json.dumps, results) if as_json else table(results)))
    if calibrate:
        save_calibration(calibration_from(results[0]), state)
        click.echo(f"The calibration is saved in {state}. Restart Earsight to use it.", err=True)
    sys.exit(int(len(usable) < len(photos)))


@main.command()
@config_option
@sysfs_option
@model_option
@state_option
def doctor(config: Path | None, sysfs: Path, model: Path | None, state: Path) -> None:
    """Check each part, and say how to mend what is wrong."""
    from device_app.doctor import Doctor

    problems = 0
    for finding in Doctor(config, sysfs, model, state).findings():
        click.echo(finding)
        problems += finding.grade == "problem"
    click.echo(f"Problems: {problems}." if problems else "No problems.")
    sys.exit(int(problems > 0))
