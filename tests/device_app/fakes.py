"""Hardware that behaves as the kernel's drivers do, for the tests and the soak."""

import errno
import os
import time
from collections import deque

import numpy as np
from evdev import DeviceInfo, InputEvent, ecodes


def wait_until(condition, patience_s=60):
    deadline_s = time.monotonic() + patience_s
    while not (found := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.005)
    return found


def write_tree(folder, **attributes):
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in attributes.items():
        (folder / name).write_text(f"{value}\n")
    return folder


def add_battery(sysfs, name="BAT0", **attributes):
    attributes = {"type": "Battery", "status": "Discharging"} | attributes
    return write_tree(sysfs / "class/power_supply" / name, **attributes)


def scene(seed, level=128):
    """Coloured blocks with sharp edges, different for each seed."""
    blocks = np.random.default_rng(seed).integers(-60, 60, (12, 16, 3)) + level
    return blocks.clip(0, 255).astype(np.uint8).repeat(20, 0).repeat(20, 1)


class Webcam:
    """A camera as OpenCV shows it: four queued frames, each with the time it was taken."""

    def __init__(self, node, period_s=0.005):
        self.node = node
        self.view = scene(0)  # RGB
        self.plugged_in = True
        self.stall_s = 0
        self.streaming = False
        self._period_s = period_s

    def find(self):
        return self.node if self.plugged_in else None

    def open(self, node):
        self.streaming, self._queued, self._opened_node = True, deque(), node
        return self

    def grab(self):
        time.sleep(self.stall_s or self._period_s)
        if self.stall_s or self._opened_node != self.find():
            return False
        while len(self._queued) < 4:
            self._queued.append((time.monotonic(), self.view))
        self._taken_s, self._frame = self._queued.popleft()
        return True

    def get(self, _property):
        return self._taken_s * 1000

    def retrieve(self):
        return True, self._frame[..., ::-1].copy()

    def release(self):
        self.streaming = False


class InputBus:
    """A /dev/input whose nodes come and go."""

    def __init__(self, folder):
        self.folder = write_tree(folder)
        self.devices = {}
        self.forbidden = set()

    def plug(self, node, keys, name="USB Camera", vendor=1):
        path = self.folder / node
        self.devices[str(path)] = device = InputNode(path, keys, name, vendor)
        path.touch()
        return device

    def open(self, path):
        if path in self.forbidden:
            raise PermissionError(errno.EACCES, "Permission denied")
        return self.devices[path]


class InputNode:
    def __init__(self, path, keys, name, vendor):
        self.name, self.uniq, self.info = name, "", DeviceInfo(3, vendor, 1, 1)
        self._path, self._codes = path, [ecodes.ecodes[key] for key in keys]
        self._ready = os.fdopen(os.eventfd(0, os.EFD_NONBLOCK), "rb", buffering=0)
        self._events = deque()
        self._gone = False

    def send(self, key, *values):
        for value in values:
            seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
            code = ecodes.ecodes[key]
            self._events.append(InputEvent(seconds, microseconds, ecodes.EV_KEY, code, value))
        os.eventfd_write(self.fileno(), 1)

    def unplug(self):
        self._path.unlink()
        self._gone = True
        os.eventfd_write(self.fileno(), 1)

    def capabilities(self):
        return {ecodes.EV_KEY: self._codes}

    def fileno(self):
        return self._ready.fileno()

    def read(self):
        if self._gone:
            raise OSError(errno.ENODEV, "No such device")
        os.eventfd_read(self.fileno())
        while self._events:
            yield self._events.popleft()

    def close(self):
        """The node outlives a close, as a kernel's does."""
