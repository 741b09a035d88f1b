"""The one settings file. A mistake in it is reported with its key and line."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from evdev import ecodes
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from device_app.errors import SettingsError
from device_app.events import Action, Role
from device_app.hardware.voice import STANDARD_VOICE, printable
from device_app.journal import MOST_ROWS

VERSION = 1
SYSTEM_FILE = Path("/etc/earsight/settings.toml")
MOST_BYTES = 16_384
RATE_WPM = (80, 450)  # espeak-ng's range
VOLUME_PERCENT = (10, 100)  # never silent
STANDARD_KEYS: dict[str, Role] = dict.fromkeys(
    ["KEY_CAMERA", "KEY_VOLUMEUP", "KEY_ENTER"], "button"
)


def check_camera(source: str) -> str:
    if source == "auto" or source.startswith("/dev/") or (source and Path(source).exists()):
        return source
    raise ValueError(f"{source!r} is not auto, a device under /dev, a video or a folder")


def check_button(source: str) -> str:
    if source in ("auto", "keyboard") or source.startswith("/dev/"):
        return source
    raise ValueError(f"{source!r} is not auto, keyboard or a device under /dev")


def check_audio(output: str) -> str:
    if re.fullmatch(r"[\w.-]+(:.+)?", output) or (output and Path(output).is_dir()):
        return output
    raise ValueError(f"{output!r} is not auto, an ALSA device or a folder that exists")


def _check_key(name: str) -> str:
    if name.upper() in ecodes.ecodes and name.upper().startswith(("KEY_", "BTN_")):
        return name.upper()
    raise ValueError("Linux has no key of that name; names look like KEY_ENTER")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class SpeechSettings(Section):
    voice: str = Field(default=STANDARD_VOICE, pattern=r"^[\w+/ -]{1,39}$")
    rate_wpm: int = Field(default=175, ge=RATE_WPM[0], le=RATE_WPM[1])
    volume_percent: int = Field(default=80, ge=VOLUME_PERCENT[0], le=VOLUME_PERCENT[1])
    device: Annotated[str, AfterValidator(check_audio)] = "auto"


class CameraSettings(Section):
    device: Annotated[str, AfterValidator(check_camera)] = "auto"
    stream: Literal["auto", "always", "on_press"] = "auto"
    linger_s: float = Field(default=20.0, ge=0, le=3600)
    size: list[Annotated[int, Field(ge=120, le=8000)]] | None = Field(
        default=None, min_length=2, max_length=2
    )


class ButtonSettings(Section):
    device: Annotated[str, AfterValidator(check_button)] = "auto"
    gap_s: float = Field(default=0.4, ge=0.1, le=2)
    hold_s: float = Field(default=0.8, ge=0.3, le=4)
    remote_names: list[Annotated[str, Field(min_length=1)]] = ["shutter", "selfie", "remote"]


class BatterySettings(Section):
    warn_at_percent: list[Annotated[int, Field(ge=1, le=99)]] = [20, 10, 5]


class JournalSettings(Section):
    keep_words: bool = False
    most_rows: int = Field(default=MOST_ROWS, ge=1, le=1_000_000)


class Settings(Section):
    version: int = Field(default=VERSION, ge=1)
    speech: SpeechSettings = SpeechSettings()
    camera: CameraSettings = CameraSettings()
    button: ButtonSettings = ButtonSettings()
    keys: dict[Annotated[str, AfterValidator(_check_key)], Literal["button", "ignore", Action]] = {}
    battery: BatterySettings = BatterySettings()
    journal: JournalSettings = JournalSettings()

    @property
    def roles(self) -> dict[str, Role]:
        chosen = {**STANDARD_KEYS, **self.keys}
        return {key: role for key, role in chosen.items() if role != "ignore"}


def load_settings(file: Path | None) -> Settings:
    """With no file named, the system's is read if it exists."""
    if file is None and not SYSTEM_FILE.exists():
        return Settings()
    file = file or SYSTEM_FILE
    text = _read(file)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _syntax_mistake(file, text, str(error)) from None
    except (RecursionError, ValueError):
        raise SettingsError(f"{file} holds a value that is too large or too deep") from None
    if isinstance(table.get("version"), int) and table["version"] > VERSION:
        raise _mistake(file, text, ["version"], "this file is for a newer Earsight; upgrade")
    try:
        return Settings.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        path = [part for part in first["loc"] if isinstance(part, str) and part != "[key]"]
        unknown = first["type"] == "extra_forbidden"
        reason = _suggestion(path) if unknown else first["msg"].removeprefix("Value error, ")
        raise _mistake(file, text, path, reason) from None


def _read(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            text = opened.read(MOST_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"{file} cannot be opened: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    if len(text.encode()) > MOST_BYTES:
        raise SettingsError(f"{file} is larger than {MOST_BYTES // 1024} KB")
    return text


def _syntax_mistake(file: Path, text: str, complaint: str) -> SettingsError:
    lines = text.rstrip().split("\n")
    place = re.search(r" \(at line (\d+),", complaint)
    line = min(int(place[1]), len(lines)) if place else len(lines)
    quoted, reason = ascii(lines[line - 1][:60]), complaint.rpartition(" (at ")[0]
    return SettingsError(f"{file}, line {line}: {quoted}: not valid TOML: {reason}", line)


def _suggestion(path: list[str]) -> str:
    known = [
        f"{name}.{key}" if key else name
        for name, section in Settings().model_dump().items()
        for key in ["", *(section if isinstance(section, dict) else ())]
    ]
    close = difflib.get_close_matches(".".join(path).lower(), known, n=1)
    return "there is no such setting" + (f"; did you mean {close[0]}?" if close else "")


def _mistake(file: Path, text: str, path: list[str], reason: str) -> SettingsError:
    line = _line_of(text, path)
    return SettingsError(printable(f"{file}, line {line}: {'.'.join(path)}: {reason}"), line)


def _line_of(text: str, path: list[str]) -> int:
    """tomllib keeps no positions, so this finds the shortest start of the file with the key."""
    lines, statement_began = text.split("\n"), 1
    for count, line in enumerate(lines, 1):
        if statement_began == count and line.strip()[:1] in ("", "#"):
            statement_began += 1
            continue
        with suppress(tomllib.TOMLDecodeError):
            if _holds(tomllib.loads("\n".join(lines[:count])), path):
                break
            statement_began = count + 1
    return statement_began


def _holds(table: Any, path: list[str]) -> bool:
    if not path:
        return True
    return isinstance(table, Mapping) and path[0] in table and _holds(table[path[0]], path[1:])
