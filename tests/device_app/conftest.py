import subprocess
import sys

import pytest
from PIL import Image

from device_app.hardware.voice import Voice

from .fakes import scene, write_tree


@pytest.fixture(autouse=True)
def no_system_settings(monkeypatch, tmp_path):
    monkeypatch.setattr("device_app.settings.SYSTEM_FILE", tmp_path / "no-settings.toml")


@pytest.fixture
def sysfs(tmp_path):
    return write_tree(tmp_path / "sys")


@pytest.fixture
def album(tmp_path):
    """A folder of three photos."""
    folder = write_tree(tmp_path / "album")
    for seed in range(3):
        Image.fromarray(scene(seed)).save(folder / f"{seed}.png")
    return folder


@pytest.fixture
def voice():
    with Voice() as voice:
        yield voice


@pytest.fixture
def earsight():
    """Runs the real command in a process of its own."""

    def run(*arguments, typed="", under=(), **options):
        command = [*under, sys.executable, "-m", "device_app", *arguments]
        return subprocess.run(
            list(map(str, command)),
            input=typed,
            capture_output=True,
            text=True,
            timeout=180,
            **options,
        )

    return run
