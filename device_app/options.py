"""Options that several of the `earsight` commands share."""

import os
from pathlib import Path
from typing import Any

import click

SERVICE_STATE = Path("/var/lib/earsight")
PATH = click.Path(path_type=Path, readable=False)


def default_state() -> Path:
    if os.access(SERVICE_STATE, os.W_OK):
        return SERVICE_STATE
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "earsight"


def _check_device(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    from device_app.settings import check_audio, check_button, check_camera

    checks = {"camera": check_camera, "button": check_button, "audio": check_audio}
    try:
        return None if value is None else checks[str(option.name)](value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def device_option(name: str, choices: str, meaning: str) -> Any:
    return click.option(name, metavar=choices, callback=_check_device, help=meaning)


json_option = click.option("--json", "as_json", is_flag=True, help="Print a JSON object a line.")
model_option = click.option("--model", type=PATH, metavar="DIR", help="Another model bundle.")
config_option = click.option("--config", type=PATH, metavar="FILE", help="The settings file.")
state_option = click.option(
    "--state", type=PATH, metavar="DIR", default=default_state, help="The device's own folder."
)
sysfs_option = click.option(
    "--sysfs",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    metavar="DIR",
    default="/sys",
    help="A stand-in for /sys, where the battery is read.",
)
speak_option = click.option("--speak", is_flag=True, help="Say it aloud.")
wav_option = click.option(
    "--wav", type=PATH, metavar="FILE", help="Write the speech to a WAV file."
)
photos_argument = click.argument("photos", nargs=-1, required=True, metavar="PHOTO...")
