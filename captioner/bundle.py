"""The model bundle: a folder of ONNX graphs, a vocabulary, and a manifest that vouches for them."""

import json
import zlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, PositiveInt

from captioner.confidence import Calibration, Judge
from captioner.description import LookName
from captioner.errors import BundleError
from captioner.graph import open_graph
from captioner.provenance import Provenance
from captioner.words import Vocabulary

BUNDLE_FORMAT = 1
DEFAULT_BUNDLE = Path(__file__).with_name("default_bundle")
MANIFEST, VOCABULARY = "manifest.json", "vocabulary.json"
GRAPHS = ("encoder", "start", "step")


class LookRecord(BaseModel):
    encoder: str
    side: PositiveInt  # the picture is squashed to this square; the graph does the rest
    widths: list[int]
    multiply_adds: int
    beam: PositiveInt
    noun_weight: float  # how far the main-noun head sways the beam search
    provenance: Provenance


class Manifest(BaseModel):
    format: int = BUNDLE_FORMAT
    looks: dict[LookName, LookRecord]
    checksums: dict[str, int]  # CRC-32 by file name
    calibration: dict[Judge, Calibration] = {}
    scores: dict[str, dict[str, float]] = {}
    recipe: dict[str, Any] = {}

    def write(self, folder: Path) -> None:
        partial = folder / f"{MANIFEST}.partial"
        partial.write_text(self.model_dump_json() + "\n", encoding="utf-8")
        partial.replace(folder / MANIFEST)


def graph_name(look: LookName, graph: str) -> str:
    return f"{look}-{graph}.onnx"


def checksum(file: Path) -> int:
    value = 0
    with file.open("rb") as stream:
        while chunk := stream.read(1 << 20):
            value = zlib.crc32(chunk, value)
    return value


class Bundle:
    """A bundle whose every file has been checked."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = Path(folder or DEFAULT_BUNDLE)
        self.manifest = self._read_manifest()
        graphs = [graph_name(look, graph) for look in self.manifest.looks for graph in GRAPHS]
        for name in (VOCABULARY, *graphs):
            self._check(name)
        try:
            self.vocabulary = Vocabulary.model_validate_json(
                (self.folder / VOCABULARY).read_bytes()
            )
        except ValueError as error:
            raise self._damaged(f"{VOCABULARY} is not valid") from error

    def open(self, look: LookName, graph: str) -> Any:
        name = graph_name(look, graph)
        try:
            return open_graph(self.folder / name)
        except Exception as error:  # onnxruntime's errors share no base class
            raise self._damaged(f"this onnxruntime cannot load {name}") from error

    def _read_manifest(self) -> Manifest:
        try:
            fields = json.loads((self.folder / MANIFEST).read_bytes())
            if fields["format"] > BUNDLE_FORMAT:
                raise BundleError(
                    f"the model in {self.folder} has format {fields['format']}, which is too new:"
                    f" this Earsight reads up to {BUNDLE_FORMAT}, so upgrade it"
                )
            manifest = Manifest.model_validate(fields)
        except OSError as error:
            raise BundleError(
                f"{self.folder} is not a model bundle: cannot read {MANIFEST}"
            ) from error
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise self._damaged(f"{MANIFEST} is not valid") from error
        if "glance" not in manifest.looks:
            raise self._damaged("it has no glance")
        return manifest

    def _check(self, name: str) -> None:
        try:
            if checksum(self.folder / name) != self.manifest.checksums.get(name):
                raise self._damaged(f"{name} does not match its checksum")
        except OSError as error:
            raise self._damaged(f"cannot read {name}") from error

    def _damaged(self, reason: str) -> BundleError:
        return BundleError(f"the model in {self.folder} is damaged: {reason}")
