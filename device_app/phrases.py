"""Every sentence that the wearer can hear."""

from datetime import datetime

from captioner.description import Description, Flaw
from captioner.errors import BundleError, PictureError
from device_app.errors import CameraError, NoCameraError

READY = "Earsight is ready."
UNSURE = "I can't tell what this is."
CANNOT_READ = "I cannot read text."
NOTHING_TO_REPEAT = "There is nothing to repeat."
SOUND_CHECK = "This is Earsight. The sound works."

FLAWS: dict[Flaw, str] = {
    "dark": "Too dark. Turn on a light.",
    "bright": "Too bright. Turn away from the light.",
    "blurred": "Blurred. Hold still.",
    "covered": "Something covers the camera. Uncover it.",
}

CAMERA_FOUND = "Camera connected."
CAMERA_MISSING = "No camera. Check its cable."
CAMERA_SILENT = "The camera gives no picture. Unplug it and plug it in again."
PHOTO_UNREADABLE = "I cannot open that photo."
BUTTON_FOUND = "Button connected."
BUTTON_LOST = "Button disconnected."
BUTTON_MISSING = "No button is connected."
SOUND_BACK = "The sound is back."
SOUND_MOVED = "The sound now plays here."
MODEL_BROKEN = "I cannot describe anything, because my model will not load. Please reinstall me."
VOICE_UNKNOWN = "The voice in the settings is not installed. I am using the standard voice."
JOURNAL_BROKEN = "I cannot save my log. Everything else works."
UNEXPECTED = "Something went wrong. Press again."


def description(seen: Description) -> str:
    if seen.flaw:
        return FLAWS[seen.flaw]
    if seen.verdict == "unsure" or not seen.statement:
        return UNSURE
    if seen.verdict == "sure":
        return f"{seen.statement[0].upper()}{seen.statement[1:]}."
    return f"Maybe {seen.statement}."


def fault(error: Exception) -> str:
    match error:
        case NoCameraError():
            return CAMERA_MISSING
        case CameraError():
            return CAMERA_SILENT
        case PictureError():
            return PHOTO_UNREADABLE
        case BundleError():
            return MODEL_BROKEN
    return UNEXPECTED


def status(percent: int | None, charging: bool, now: datetime) -> str:
    level = "level unknown" if percent is None else f"{percent} percent"
    clock = f"{now.hour % 12 or 12}:{now.minute:02} {'AM' if now.hour < 12 else 'PM'}"
    return f"Battery {level}{', charging' if charging else ''}. It is {clock}."


def battery_low(percent: int) -> str:
    return f"Battery low, {percent} percent. Please charge me."


def settings_broken(line: int | None) -> str:
    trouble = f"has a mistake on line {line}" if line else "cannot be read"
    return f"The settings file {trouble}. I am using the standard settings."


def rate(words_a_minute: int) -> str:
    return f"Speed {words_a_minute}."


def volume(percent: int) -> str:
    return f"Volume {percent} percent."
