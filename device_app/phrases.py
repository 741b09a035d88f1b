"""Every sentence that the wearer can hear."""

import re
from collections.abc import Sequence, Set
from datetime import datetime

from captioner.description import Description, Flaw
from captioner.errors import BundleError, PictureError, ReaderError
from captioner.reading.boxes import Edge
from captioner.reading.codes import Code
from captioner.reading.headline import Headline
from captioner.reading.reader import Finding
from captioner.reading.trust import GAP, Line
from device_app.errors import CameraError, NoCameraError
from device_app.hardware.voice import printable
from device_app.recognition import Match

READY = "Earsight is ready."
UNSURE = "I can't tell what this is."
NO_TEXT = "I see no text."
CUT_SHORT = "The reading was stopped there."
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
READER_BROKEN = "I cannot read, because my text model will not load. Please reinstall me."
THINGS_BROKEN = "I cannot open my list of your things."
VOICE_UNKNOWN = "The voice in the settings is not installed. I am using the standard voice."
JOURNAL_BROKEN = "I cannot save my log. Everything else works."
UNEXPECTED = "Something went wrong. Press again."

MOVES: dict[Edge, str] = {"left": "left", "right": "right", "top": "up", "bottom": "down"}
# The voice would pass over these, or take 0,125 for thousands. Each could change a dose.
SIGNS = {
    GAP: " something unclear, ",
    r"\b0,(\d)(\d)(\d)": r"0 comma \1 \2 \3",
    r"(?<=\d),(?=\d\d?(?!\d))": " comma ",
    r"(?<![\w.])\.(?=\d)": " 0.",
    r"(?<=\d)\s*[-\u2010-\u2015]\s*(?=\d)": " dash ",
    r"(?<=\d) (?=[13]/[234](?![\d/]))": " and ",
    r"(?<![\d/])1/2(?![\d/])": "a half",
    r"(?<![\d/])1/3(?![\d/])": "a third",
    r"(?<![\d/])1/4(?![\d/])": "a quarter",
    r"(?<![\d/])3/4(?![\d/])": "three quarters",
    r"\u2264|<=": " at most ",
    r"\u2265|>=": " at least ",
    r"<(?=\s*\d)": " less than ",
    r">(?=\s*\d)": " more than ",
}
LONGEST_CODE = 100  # characters that are spoken

POSES = (
    "Turn it a little to the left.",
    "Now a little to the right.",
    "Tilt its top towards you.",
    "Show its other side, or its barcode if it has one.",
)
NOT_TAUGHT = "Nothing was taught."
SEVERAL_BARCODES = "I see more than one barcode. Show only its own."
BARCODES_ONLY = "I see no barcode, and this model has no close look to know it by."


def description(seen: Description, thing: Match | None = None) -> str:
    if not thing:
        return _scene(seen)
    name = _yours(thing.name)
    named = _sentence(f"{name}, by its barcode") if thing.certain else f"Looks like {name}."
    return f"{named} {_scene(seen)}" if seen.verdict == "sure" else named


def _scene(seen: Description) -> str:
    if seen.flaw:
        return FLAWS[seen.flaw]
    if seen.verdict == "unsure" or not seen.statement:
        return UNSURE
    if seen.verdict == "sure":
        return _sentence(seen.statement)
    return f"Maybe {seen.statement}."


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _yours(name: str) -> str:
    return re.sub(r"(?i)^(?:my|our)\b", "your", name)


def headline(seen: Headline) -> str:
    words = ", ".join(_line(line).rstrip(".,") for line in seen.lines)
    return f"It says: {words}.{'' if seen.whole else ' That is only part of it.'}"


def finding(found: Finding, owner: str | None) -> str:
    if isinstance(found, Line):
        return _line(found)
    if isinstance(found, Code):
        return _sentence(f"{_yours(owner)}, by its barcode") if owner else _code(found)
    return _overrun(found.edges)


def no_text(flaw: Flaw | None) -> str:
    return f"{NO_TEXT} {FLAWS[flaw]}" if flaw else NO_TEXT


def _line(line: Line) -> str:
    words = " ".join(
        f"doubtful number {_word(word)}," if place in line.doubtful else _word(word)
        for place, word in enumerate(line.words)
    )
    for printed, spoken in SIGNS.items():
        words = re.sub(printed, spoken, words)
    return " ".join(words.split())


def _word(word: str) -> str:
    """The voice would spell out short capitals such as "NOT", and say long codes as millions."""
    if word.isupper() and re.fullmatch(r"[^\d]*", word) and re.search("[AEIOUY]", word):
        return word.lower()
    return re.sub(r"\d{7,}", lambda digits: _spelt(digits[0]), word)


def _spelt(text: str) -> str:
    """In threes, to be followed by ear."""
    return ", ".join(" ".join(text[start : start + 3]) for start in range(0, len(text), 3))


def _code(code: Code) -> str:
    text = " ".join(printable(code.text).split())
    # In a link, what stands before an @ only pretends to be the site.
    kind, (text, links) = "QR code", re.subn(r"(?i)^https?://(?:[^/?#\\]*@)?(?:www\.)?", "", text)
    words = text[:LONGEST_CODE]
    if code.kind == "bars":
        kind, words = "Barcode", _spelt(words)
    more = ", and more" if len(text) > LONGEST_CODE else ""
    return f"{kind}{', a link' if links else ''}: {words}{more}."


def _overrun(edges: Set[Edge]) -> str:
    if edges >= {"left", "right"} or edges >= {"top", "bottom"}:
        return "The text runs off both sides. Move it further away."
    ways = " and ".join(way for edge, way in MOVES.items() if edge in edges)
    return f"The text runs off the edge. Look further {ways}."


def hold_up(name: str) -> str:
    return f"Hold {_yours(name)} in front of the camera, a forearm away. Keep still for the click."


def taught(name: str, with_barcode: bool) -> str:
    return f"I have learnt {_yours(name)}{', and its barcode' if with_barcode else ''}."


def teach_again(names: Sequence[str]) -> str:
    others = f", and {len(names) - 3} more" if len(names) > 3 else ""
    listed = ", ".join(map(_yours, names[:3]))
    return f"My model has changed. Please teach me these again: {listed}{others}."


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
        case ReaderError():
            return READER_BROKEN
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
