"""Reads sysfs attributes. Drivers leave files out and fail reads, and both mean "unknown"."""

from pathlib import Path


def read_text(attribute: Path) -> str | None:
    try:
        return attribute.read_text(errors="replace").strip()
    except OSError:
        return None


def read_number(attribute: Path) -> int | None:
    try:
        return int(read_text(attribute) or "")
    except ValueError:
        return None
