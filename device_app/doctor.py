"""`earsight doctor`: tries each part for real, and says how to mend it."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from captioner.describer import Describer
from captioner.errors import EarsightError
from captioner.quality import find_flaw
from captioner.reading.reader import Reader
from device_app import phrases
from device_app.assembly import open_camera
from device_app.calibration import load_calibration
from device_app.errors import CameraError, NoCameraError, StateError
from device_app.hardware.battery import find_battery
from device_app.hardware.buttons import Buttons
from device_app.hardware.gauges import find_gauges
from device_app.hardware.speaker import Playback, open_speaker
from device_app.hardware.voice import Voice
from device_app.journal import Journal
from device_app.settings import Settings, load_settings
from device_app.shot import READING_SIDE
from device_app.sound import HELD
from device_app.things import Things

Grade = Literal["OK", "note", "problem"]
Report = tuple[Grade, str]

REMEDIES = {
    "Settings": "Correct the file, or delete it to use the defaults.",
    "Model": "Install Earsight again.",
    "Things": "Mend that, or delete the file and teach them again.",
    "Voice": "The Debian package is espeak-ng, and espeak-ng --voices lists its voices.",
    "Sound": "Plug in earphones, install alsa-utils, and join the audio group.",
    "Camera": "Check its cable, close other programs that use it, and join the video group.",
    "Journal": "Mend that, or choose another folder with --state.",
}


@dataclass(frozen=True)
class Finding:
    part: str
    grade: Grade
    text: str

    def __str__(self) -> str:
        return f"{self.part}: {self.grade}. {self.text}"


class Doctor:
    def __init__(self, config: Path | None, sysfs: Path, bundle: Path | None, state: Path) -> None:
        self._config = config
        self._sysfs = sysfs
        self._bundle = bundle
        self._state = state
        self._settings = Settings()
        self._test_sound = HELD
        self._maker: str | None = None

    def findings(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], Report]] = {
            "Settings": self._check_settings,
            "Model": self._check_model,
            "Reading": self._check_reading,
            "Things": self._check_things,
            "Voice": self._check_voice,
            "Sound": self._check_sound,
            "Camera": self._check_camera,
            "Button": self._check_button,
            "Battery": self._check_battery,
            "Journal": self._check_journal,
            "Service": self._check_service,
        }
        for part, check in checks.items():
            try:
                yield Finding(part, *check())
            except EarsightError as error:
                yield Finding(
                    part,
                    "problem",
                    f"Cause: {str(error).rstrip('.?')}. {REMEDIES.get(part, '')}".strip(),
                )

    def _check_settings(self) -> Report:
        self._settings = load_settings(self._config)
        return "OK", "The defaults apply." if self._settings == Settings() else "Yours apply."

    def _check_model(self) -> Report:
        describer = Describer(self._bundle)
        describer.warm_up()
        self._maker = describer.appearance_maker
        return "OK", "It is whole, and it runs."

    def _check_reading(self) -> Report:
        Reader().warm_up()
        return "OK", "The text models run."

    def _check_things(self) -> Report:
        things = Things(self._state).load(self._maker)
        if self._maker and (outdated := [thing.name for thing in things if thing.outdated]):
            return "problem", f"The model has changed. Teach these again: {', '.join(outdated)}."
        return "OK", f"Taught: {len(things)}."

    def _check_voice(self) -> Report:
        with Voice(self._settings.speech.voice, self._settings.speech.rate_wpm) as voice:
            self._test_sound = voice.say(phrases.SOUND_CHECK)
        return "OK", f"The voice is {voice.name}."

    def _check_sound(self) -> Report:
        speech = self._settings.speech
        open_speaker(speech.device).play(Playback(self._test_sound, True, speech.volume_percent))
        return "OK", "A test was played. If you heard nothing, unmute the card with amixer."

    def _check_camera(self) -> Report:
        try:
            with ExitStack() as parts:
                camera = open_camera(parts, self._settings.camera.device, self._settings.camera)
                picture = camera.capture(time.monotonic()).at(READING_SIDE)
        except CameraError as error:
            if isinstance(error, NoCameraError) or _service_state() != "active":
                raise
            return "note", "The service may be using it. Stop the service to test the camera."
        size = f"It gave a picture of {picture.shape[1]} by {picture.shape[0]}."
        flaw = find_flaw(picture)
        return ("note", f"{size} {phrases.FLAWS[flaw]}") if flaw else ("OK", size)

    def _check_button(self) -> Report:
        button = self._settings.button
        if button.device == "keyboard":
            return "OK", "Typed lines stand in for it."
        buttons = Buttons(button.device, self._settings.roles, button.remote_names, lambda _: None)
        buttons.look_for_buttons()
        names = [device.name for device in buttons.adopted.values()]
        buttons.finish()
        if names:
            return "OK", f"Listening to {', '.join(names)}."
        if buttons.forbidden:
            return "problem", "This user may not read the input devices. Join the input group."
        advice = "No button is connected. Plug in the glasses, or wake the remote."
        if buttons.keyboards:
            advice += f" Left alone as keyboards: {', '.join(sorted(buttons.keyboards))}."
            advice += " If one is a remote, add its name to button.remote_names."
        return "problem", advice

    def _check_battery(self) -> Report:
        battery, calibration = find_battery(self._sysfs), load_calibration(self._state)
        if battery is None:
            return "note", "The machine reports no battery, so it cannot warn of a low one."
        percent = battery.percent()
        level = "Its level is unknown." if percent is None else f"It is at {percent} percent."
        if battery.on_external_power():
            return "OK", f"{level} Unplug the charger to measure mAh."
        methods = [gauge.method for gauge in find_gauges(self._sysfs, battery)]
        if "adc_current" in methods:
            return "OK", f"{level} Its current is sampled during each press."
        if calibration:
            return "OK", f"{level} Each press's mAh is estimated from the calibration."
        if {"gauge_current", "charge_counter"} & set(methods):
            return "note", f"{level} For truer mAh, run earsight bench --calibrate."
        return "note", f"{level} It does not report its draw, so mAh will be unknown."

    def _check_journal(self) -> Report:
        count = len(Journal(self._state).rows())
        folder = next(path for path in (self._state, *self._state.parents) if path.exists())
        try:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
                trial.write(bytes(65_536))
        except OSError as error:
            raise StateError(f"cannot write in {folder}: {error.strerror}") from None
        return "OK", f"Presses recorded in {self._state}: {count}."

    def _check_service(self) -> Report:
        state = _service_state()
        if state == "active":
            return "OK", "It is running."
        if state in ("activating", "failed"):
            return "problem", "It is not up. Read why with journalctl -u earsight."
        return "note", "It is not running. Run systemd/install, or systemctl start earsight."


def _service_state() -> str | None:
    with suppress(OSError, subprocess.TimeoutExpired):
        command = ["systemctl", "is-active", "earsight"]
        return subprocess.run(command, capture_output=True, text=True, timeout=5).stdout.strip()
    return None
