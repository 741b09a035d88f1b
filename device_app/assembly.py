"""Puts the device together from its settings, and runs it."""

import logging
import queue
import signal
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from device_app import phrases
from device_app.actions import Actions, Camera
from device_app.battery_watch import BatteryWatch
from device_app.daemon import Daemon
from device_app.errors import SettingsError
from device_app.events import Event, Notice, Post
from device_app.eyes import Eyes
from device_app.gestures import Gestures
from device_app.hardware.buttons import Buttons
from device_app.hardware.camera import LiveCamera, open_v4l2
from device_app.hardware.camera_files import FolderCamera, VideoCamera
from device_app.hardware.camera_finder import CameraFinder
from device_app.hardware.keyboard import listen_to_keyboard
from device_app.hardware.speaker import Speaker, open_speaker
from device_app.hardware.voice import Voice
from device_app.player import Player
from device_app.recorder import Recorder
from device_app.responder import Responder
from device_app.settings import CameraSettings, Settings, load_settings
from device_app.warm_up import WarmUp

log = logging.getLogger(__name__)


def run_device(
    config: Path | None,
    camera: str | None,
    button: str | None,
    audio: str | None,
    sysfs: Path,
    bundle: Path | None,
    state: Path,
) -> bool:
    """Runs until it is stopped, and tells whether the model loaded. Options beat the settings."""
    events: queue.SimpleQueue[Event] = queue.SimpleQueue()

    def post(event: Event) -> None:
        if isinstance(event, Notice) and button != "keyboard":  # which prints them when spoken
            log.info("%s", event.words)
        events.put(event)

    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop_signal, lambda *_: events.put("quit"))
    settings = _settings_or_defaults(config, post)
    button = button or settings.button.device
    with ExitStack() as parts:
        voice = parts.enter_context(Voice(settings.speech.voice, settings.speech.rate_wpm))
        post(Notice("model", phrases.READY))  # a broken model's notice replaces this one
        eyes = Eyes(bundle, state, lambda words: post(Notice("things", words)))
        (warm_up := WarmUp(eyes, post)).start()
        buttons = Buttons(button, settings.roles, settings.button.remote_names, post)
        source = camera or settings.camera.device
        daemon = assemble(
            parts,
            events,
            settings,
            camera=open_camera(parts, source, settings.camera, post, buttons.has_camera_button),
            eyes=eyes,
            voice=voice,
            speaker=open_speaker(audio or settings.speech.device),
            sysfs=sysfs,
            state=state,
            echo=_print if button == "keyboard" else lambda words: None,
        )
        if button == "keyboard":
            warm_up.join()  # or the first piped line would be charged for it
            listen_to_keyboard(post)
        else:
            parts.enter_context(buttons)
        daemon.run()
    return not warm_up.failed


def assemble(
    parts: ExitStack,
    events: queue.SimpleQueue[Event],
    settings: Settings,
    *,
    camera: Camera,
    eyes: Eyes,
    voice: Voice,
    speaker: Speaker,
    sysfs: Path,
    state: Path,
    echo: Callable[[str], None],
) -> Daemon:
    """A daemon on the given hardware. Its threads end when `parts` closes."""
    post = events.put
    parts.enter_context(BatteryWatch(sysfs, settings.battery.warn_at_percent, post))
    recorder = parts.enter_context(Recorder(state, settings.journal, post))
    player = parts.enter_context(Player(speaker, settings.speech.volume_percent, post))
    actions = Actions(camera, eyes, voice, player, sysfs)
    responder = parts.enter_context(Responder(actions, voice, player, recorder, sysfs, post, echo))
    gestures = Gestures(settings.button.gap_s, settings.button.hold_s)
    return Daemon(events, gestures, responder, player)


def open_camera(
    parts: ExitStack,
    source: str,
    settings: CameraSettings,
    post: Post = lambda event: None,
    has_own_button: Callable[[], bool] = lambda: False,
) -> Camera:
    if source != "auto" and Path(source).is_dir():
        return FolderCamera(Path(source))
    if source != "auto" and Path(source).is_file():
        return VideoCamera(Path(source))

    def must_stream() -> bool:
        return has_own_button() if settings.stream == "auto" else settings.stream == "always"

    find, opener = CameraFinder(source).find, partial(open_v4l2, size=settings.size)
    return parts.enter_context(LiveCamera(find, post, must_stream, settings.linger_s, opener))


def _settings_or_defaults(config: Path | None, post: Post) -> Settings:
    try:
        return load_settings(config)
    except SettingsError as error:
        log.error("%s", error)
        post(Notice("settings", phrases.settings_broken(error.line)))
        return Settings()


def _print(words: str) -> None:
    """Only for the keyboard: a service's output is stored, and captions must not be."""
    try:
        print(words, end="", flush=True)
    except OSError as error:
        log.error("cannot print: %s", error.strerror)
