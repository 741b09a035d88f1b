"""A run's folder: what it was started with, and the checkpoint that each stage leaves."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from captioner.errors import EarsightError
from captioner.training.corpus import Corpus, read_corpus
from captioner.training.network import Network
from captioner.training.workers import by_lead
from pruning.recipe import Recipe

log = logging.getLogger(__name__)

PLAN = "run.json"


class Plan(BaseModel):
    format: int = Field(default=1, le=1)
    recipe: Recipe
    data: list[Path]
    fingerprint: int  # of that data, since cached features fit only the same photos
    start: Path | None = None  # a folder whose glance and close checkpoints it trains on from


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.plan = Plan.model_validate_json((path / PLAN).read_bytes())
        except OSError:
            raise EarsightError(f"{path} is not a run: it has no {PLAN}") from None
        except ValidationError:
            raise EarsightError(f"{path / PLAN} is damaged, or from a newer Earsight") from None

    @classmethod
    def begin(cls, path: Path, plan: Plan) -> "RunFolder":
        """A new run, or the same one again. It never overwrites another."""

        def claim() -> None:
            partial = path / f"{PLAN}.partial"
            path.mkdir(parents=True, exist_ok=True)
            if set(path.iterdir()) <= {partial}:
                partial.write_text(plan.model_dump_json(indent=1), encoding="utf-8")
                partial.replace(path / PLAN)

        by_lead(claim)
        folder = cls(path)
        if folder.plan != plan:
            raise EarsightError(
                f"{path} holds a run with other settings or data: choose a new folder"
            )
        return folder

    def corpus(self) -> Corpus:
        corpus = read_corpus(self.plan.data, self.plan.recipe.data)
        if corpus.fingerprint != self.plan.fingerprint:
            raise EarsightError(f"the photos or captions have changed since {self.path} began")
        return corpus

    def checkpoint(self, stage: str) -> Path:
        return self.path / f"{stage}.safetensors"

    def origin(self) -> Path:
        """The checkpoint that its pruning began with, or with an earlier run's."""
        if not (start := self.plan.start):
            return self.checkpoint("unpruned")
        unpruned = start / "unpruned.safetensors"
        return unpruned if unpruned.exists() else start / "glance.safetensors"

    def result(self) -> Path:
        """Its glance, or its unpruned model if it has not been pruned."""
        begun = any(self.path.glob("**/glance*")) or self.origin().stem != "unpruned"
        if not (result := self.checkpoint("glance") if begun else self.origin()).exists():
            raise EarsightError(f"{self.path} has not finished training: run its command again")
        return result

    def features(self, name: str, view: int) -> Path:
        return self.path / "features" / f"{name}-{view}.npy"

    def has(self, stage: str) -> bool:
        return by_lead(self.checkpoint(stage).exists)

    def keep(self, stage: str, network: Network) -> None:
        """Saves a stage's result, which makes the trainer's state needless."""

        def save() -> None:
            network.save(self.checkpoint(stage))
            for state in self.path.glob(f"{stage}*.state"):
                state.unlink()

        by_lead(save)

    def stage(self, name: str, make: Callable[[Path], Network]) -> Network:
        """`make` runs only if there is no checkpoint. It gets a file for the trainer's state."""
        if not self.has(name):
            self.keep(name, make(self.path / f"{name}.state"))
            log.info("Saved %s", self.checkpoint(name))
        return Network.load(self.checkpoint(name))

    def lend(self, other: "RunFolder") -> None:
        """Gives another run all that comes before pruning. The large feature files are linked."""
        (other.path / "features").mkdir(exist_ok=True)
        for name in ("unpruned", "close"):
            if self.checkpoint(name).exists():
                shutil.copyfile(self.checkpoint(name), other.checkpoint(name))
            for file in self.path.glob(f"features/{name}-*.npy"):
                if not (link := other.path / "features" / file.name).exists():
                    link.unlink(missing_ok=True)
                    link.symlink_to(file.resolve())
