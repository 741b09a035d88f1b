"""Which video node is the wearer's camera just now."""

from pathlib import Path

from device_app.hardware.sysfs import read_text


class CameraFinder:
    def __init__(self, device: str, sysfs: Path = Path("/sys"), dev: Path = Path("/dev")) -> None:
        self._named = None if device == "auto" else Path(device)
        self._listing = sysfs / "class/video4linux"
        self._dev = dev
        self._passed_over: set[Path] = set()

    def find(self) -> Path | None:
        return self._find_named(self._named) if self._named else self._find_best()

    def _find_named(self, node: Path) -> Path | None:
        if not node.exists():
            return None
        if not node.is_symlink():  # its number may differ next time; its by-id link will not
            links = self._dev.glob("v4l/by-id/*")
            self._named = next((link for link in links if link.resolve() == node), node)
        return node.resolve()  # one name, or the change to the link would look like a new camera

    def _find_best(self) -> Path | None:
        """Never falls back to a camera that it passed over: that one looks somewhere else."""
        nodes = {node for node in self._listing.glob("video*") if read_text(node / "index") == "0"}
        self._passed_over &= nodes
        ranked = sorted(nodes - self._passed_over, key=_rank)
        self._passed_over.update(ranked[1:])
        return self._dev / ranked[0].name if ranked else None


def _rank(node: Path) -> tuple[bool, bool, int]:
    """Plugged-in USB cameras, then built-in USB cameras, then the rest."""
    removable = read_text(node / "device/../removable")
    return removable is None, removable == "fixed", int(node.name.removeprefix("video"))
