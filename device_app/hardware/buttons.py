"""Buttons and remotes through evdev, adopted whenever they appear. Nothing is ever grabbed."""

import select
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from evdev import InputDevice, ecodes

from device_app import phrases
from device_app.events import KeyEvent, Notice, Post, Role
from device_app.loop import POLL_S, Loop

Device = InputDevice[str]
LETTERS = {ecodes.KEY_Q, ecodes.KEY_A, ecodes.KEY_Z}
AUTOREPEAT = 2


def _keys(device: Device) -> set[int]:
    return set(device.capabilities().get(ecodes.EV_KEY, ()))


def _is_part_of_keyboard(device: Device, everything: Sequence[Device]) -> bool:
    """A keyboard's volume keys come from a second node, which has no letters itself."""
    siblings = [
        other
        for other in everything
        if other is device
        or (device.info.vendor and (other.info, other.uniq) == (device.info, device.uniq))
    ]
    return any(_keys(sibling) >= LETTERS for sibling in siblings)


class Buttons(Loop):
    def __init__(
        self,
        device: str,
        roles: Mapping[str, Role],
        remote_names: Sequence[str],
        post: Post,
        folder: Path = Path("/dev/input"),
        open_device: Callable[[str], Device] = InputDevice,
    ) -> None:
        super().__init__()
        self.adopted: dict[str, Device] = {}
        self.forbidden: list[str] = []
        self.keyboards: set[str] = set()  # the names of those left alone
        self._named = None if device == "auto" else Path(device)
        self._roles = {ecodes.ecodes[key]: role for key, role in roles.items()}
        self._remote_names = [name.lower() for name in remote_names]
        self._post = post
        self._folder = folder
        self._open_device = open_device
        self._listing: dict[str, int] | None = None
        self._announced: set[str] | None = None
        self._looked_s = 0.0

    def has_camera_button(self) -> bool:
        """uvcvideo makes a device with this one key, and reports it only while it streams."""
        return any(_keys(device) == {ecodes.KEY_CAMERA} for device in list(self.adopted.values()))

    def step(self) -> None:
        if time.monotonic() - self._looked_s >= POLL_S:
            self.look_for_buttons()
        ready = select.select(list(self.adopted.values()), [], [], POLL_S)[0]
        for path, device in list(self.adopted.items()):
            if device in ready:
                self._read(path, device)

    def _read(self, path: str, device: Device) -> None:
        try:
            events = list(device.read())
        except BlockingIOError:
            return
        except OSError:  # unplugged, or a remote that fell asleep
            self._drop(path)
            self._listing = None
            return
        for event in events:
            if event.type == ecodes.EV_KEY and event.value != AUTOREPEAT:
                age_s = time.time() - event.timestamp()
                age_s = age_s if 0 < age_s < 1 else 0  # the wall clock can be set at any time
                self._post_key(path, event.code, bool(event.value), time.monotonic() - age_s)

    def _post_key(self, path: str, code: int, down: bool, at_s: float) -> None:
        if code in self._roles:
            self._post(KeyEvent(f"{path}:{code}", self._roles[code], down, at_s))

    def _drop(self, path: str) -> None:
        self.adopted.pop(path).close()
        for code in self._roles:  # a key that was down will never report coming up
            self._post_key(path, code, False, time.monotonic())

    def look_for_buttons(self) -> None:
        self._looked_s = time.monotonic()
        listing = {}
        for node in [self._named] if self._named else self._folder.glob("event*"):
            with suppress(OSError):
                listing[str(node)] = node.stat().st_ctime_ns  # changes when udev grants access
        if listing != self._listing:
            self._listing = listing
            self._adopt(list(listing))
            self._announce()

    def _adopt(self, paths: list[str]) -> None:
        devices, self.forbidden = dict(self.adopted), []
        for path in set(paths) - set(devices):
            try:
                devices[path] = self._open_device(path)
            except PermissionError:
                self.forbidden.append(path)
            except OSError:
                continue
        for path, device in devices.items():
            if path in paths and self._is_button(device, list(devices.values())):
                self.adopted[path] = device
            elif path in self.adopted:
                self._drop(path)
            else:
                device.close()

    def _is_button(self, device: Device, everything: Sequence[Device]) -> bool:
        if not _keys(device) & self._roles.keys():
            return False
        # Many shutter remotes claim to have every key, so only their name tells them apart.
        chosen = self._named or any(name in device.name.lower() for name in self._remote_names)
        if not chosen and _is_part_of_keyboard(device, everything):
            self.keyboards.add(device.name)
            return False
        return True

    def _announce(self) -> None:
        before, self._announced = self._announced, set(self.adopted)
        if before is None:
            if not self.adopted:
                self._post(Notice("button", phrases.BUTTON_MISSING))
        elif self._announced - before:
            self._post(Notice("button", phrases.BUTTON_FOUND))
        elif before - self._announced:
            self._post(Notice("button", phrases.BUTTON_LOST))

    def finish(self) -> None:
        for device in self.adopted.values():
            device.close()
