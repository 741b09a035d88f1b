"""A run: a folder in which each stage leaves a checkpoint, so that it goes on where it stopped."""

import logging
import shutil
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import torch
from pydantic import BaseModel, Field, ValidationError

from captioner.errors import EarsightError
from captioner.provenance import Provenance
from captioner.training.corpus import Corpus, read_corpus
from captioner.training.decoding import Fit, fit_decoder
from captioner.training.encoders import Dino, Encoder, Vgg
from captioner.training.features import Features, cached_features
from captioner.training.lessons import Lesson, build_vocabulary, lesson_of
from captioner.training.network import Network
from captioner.training.recovery import Recovery, recover
from captioner.training.rollout import Reinforcement, reinforce, taught_by
from captioner.words import Vocabulary
from pruning.recipe import Base, Recipe
from pruning.rounds import prune

log = logging.getLogger(__name__)

PLAN = "run.json"


class Plan(BaseModel):
    format: int = Field(default=1, le=1)
    recipe: Recipe
    data: list[Path]
    start: Path | None = None  # a folder whose glance and close checkpoints it trains on from


class Run:
    """Ask for a network, and the stages that it still needs are run."""

    def __init__(self, folder: Path) -> None:
        try:
            self.plan = Plan.model_validate_json((folder / PLAN).read_bytes())
        except OSError:
            raise EarsightError(f"{folder} is not a run: it has no {PLAN}") from None
        except ValidationError:
            raise EarsightError(f"{folder / PLAN} is damaged, or from a newer Earsight") from None
        self.folder, self.recipe = folder, self.plan.recipe

    @classmethod
    def begin(cls, folder: Path, plan: Plan) -> "Run":
        """A new run, or the same one again. It never overwrites another."""
        if not folder.exists() or not any(folder.iterdir()):
            read_corpus(plan.data, plan.recipe.data)  # bad data must not claim the folder
            (folder / "features").mkdir(parents=True)
            (folder / PLAN).write_text(plan.model_dump_json(indent=1), encoding="utf-8")
        run = cls(folder)
        if run.plan != plan:
            raise EarsightError(f"{folder} holds a run with other settings: choose a new folder")
        return run

    def branch(self, folder: Path, recipe: Recipe) -> "Run":
        """A run that shares this one's unpruned model and close look, and prunes in its own way."""
        self.train()
        other = Run.begin(folder, self.plan.model_copy(update={"recipe": recipe}))
        for pattern in ("unpruned.safetensors", "close*.safetensors"):
            for file in self.folder.glob(pattern):
                shutil.copyfile(file, folder / file.name)
        for pattern in ("unpruned-*.npy", "close-*.npy"):
            for file in self.folder.glob(f"features/{pattern}"):
                if not (link := folder / "features" / file.name).exists():
                    link.unlink(missing_ok=True)
                    link.symlink_to(file.resolve())
        return other

    @cached_property
    def corpus(self) -> Corpus:
        return read_corpus(self.plan.data, self.recipe.data)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if not self.plan.start:
            return build_vocabulary(
                self.corpus.photos, self.corpus.styles, self.recipe.data.least_word_count
            )
        vocabulary = Network.load(self.plan.start / "glance.safetensors").vocabulary
        if new := set(self.corpus.styles) - set(vocabulary.styles):
            known = ", ".join(vocabulary.styles)
            raise EarsightError(
                f"that model has no style {min(new)}: name each folder one of {known}"
            )
        return vocabulary

    @cached_property
    def lessons(self) -> dict[int, Lesson]:
        return {
            row: lesson_of(self.corpus.photos[row], self.vocabulary)
            for row in self.corpus.rows("train")
        }

    @cached_property
    def glance_lessons(self) -> dict[int, Lesson]:
        if not self.recipe.glance.taught:
            return self.lessons
        return taught_by(self.close().decoder, self.teacher("close"), self.lessons)

    def train(self) -> None:
        """Everything that comes before pruning."""
        if not self.plan.start:
            self.unpruned()
        if self.recipe.close:
            self.close()

    def unpruned(self) -> Network:
        def fitted(state: Path) -> Network:
            return self._fit(
                self._new("unpruned"), "unpruned", self.recipe.unpruned.fit, self.lessons, state
            )

        return self._stage("unpruned", fitted)

    def close(self) -> Network:
        def fitted(state: Path) -> Network:
            network = self._started("close") or self._new("close")
            return self._fit(network, "close", self._base("close").fit, self.lessons, state)

        def reinforced(state: Path) -> Network:
            network, close = self._stage("close-fitted", fitted), self.recipe.close
            return self._reinforce(
                network, "close", close.reinforce if close else None, self.lessons, state
            )

        return self._stage("close", reinforced)

    def glance(self) -> Network:
        glance = self.recipe.glance

        def recovered(state: Path) -> Network:
            network = self._stage("glance-pruned", self._pruned)
            if glance.recover:
                self._recover(network, glance.recover, self.glance_lessons, state)
            return network

        def fitted(state: Path) -> Network:
            network = self._stage("glance-recovered", recovered)
            return self._fit(network, "glance", glance.fit, self.glance_lessons, state)

        def reinforced(state: Path) -> Network:
            network = self._stage("glance-fitted", fitted)
            return self._reinforce(network, "glance", glance.reinforce, self.glance_lessons, state)

        return self._stage("glance", reinforced)

    def checkpoint(self, stage: str) -> Path:
        return self.folder / f"{stage}.safetensors"

    def features(self, encoder: Encoder, name: str, views: int = 1) -> list[Features]:
        files = [self.folder / "features" / f"{name}-{view}.npy" for view in range(views)]
        return [
            cached_features(encoder, self.corpus.photos, file, view)
            for view, file in enumerate(files)
        ]

    def teacher(self, name: str) -> Features:
        return self.features(self._pretrained(name), name)[0]

    def _stage(self, name: str, make: Callable[[Path], Network]) -> Network:
        if not self.checkpoint(name).exists():
            state = self.folder / f"{name}.state"
            make(state).save(self.checkpoint(name))
            state.unlink(missing_ok=True)
            log.info("Saved %s", self.checkpoint(name))
        return Network.load(self.checkpoint(name))

    def _base(self, name: str) -> Base:
        return self.recipe.close if name == "close" and self.recipe.close else self.recipe.unpruned

    def _pretrained(self, name: str) -> Encoder:
        base = self._base(name)
        return (Dino if name == "close" else Vgg).pretrained(base.side, base.weights)

    def _new(self, name: str) -> Network:
        base, encoder = self._base(name), self._pretrained(name)
        torch.manual_seed(base.fit.seed)
        return Network(
            encoder, self.vocabulary, self.recipe.decoder, Provenance(weights=base.weights)
        )

    def _started(self, look: str) -> Network | None:
        return Network.load(self.plan.start / f"{look}.safetensors") if self.plan.start else None

    def _pruned(self, state: Path) -> Network:
        glance, latest = self.recipe.glance, self.checkpoint("glance-rounds")
        network = (
            Network.load(latest) if latest.exists() else self._started("glance") or self.unpruned()
        )
        network.encoder.side = glance.side

        def fine_tune(network: Network) -> None:
            number = len(network.provenance.rounds)
            own_state = state.with_stem(f"round-{number}")
            recovery = glance.each_round.model_copy(
                update={"seed": glance.each_round.seed + number}
            )
            self._recover(network, recovery, self.lessons, own_state)
            network.save(latest)
            own_state.unlink(missing_ok=True)

        prune(network, self.corpus.photos, self.lessons, glance.prune, fine_tune)
        return network

    def _recover(
        self, network: Network, recovery: Recovery, lessons: dict[int, Lesson], state: Path
    ) -> None:
        teachers = {name: self.teacher(name) for name in recovery.teachers}
        recover(network, self.corpus.photos, lessons, teachers, recovery, state)

    def _fit(
        self, network: Network, name: str, fit: Fit | None, lessons: dict[int, Lesson], state: Path
    ) -> Network:
        if fit:
            fit_decoder(
                network.decoder,
                self.features(network.encoder, name, fit.views),
                lessons,
                fit,
                state,
            )
        return network

    def _reinforce(
        self,
        network: Network,
        name: str,
        settings: Reinforcement | None,
        lessons: dict[int, Lesson],
        state: Path,
    ) -> Network:
        if settings:
            styles = [
                i for i, style in enumerate(self.vocabulary.styles) if style in settings.styles
            ]
            views = self.features(network.encoder, name, settings.views)
            reinforce(network.decoder, views, lessons, styles, settings, state)
        return network
