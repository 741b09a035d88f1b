"""The stages of a run. Ask for a network, and those that it still needs are carried out."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import torch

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
from captioner.training.workers import by_lead
from captioner.words import Vocabulary
from pruning.folder import Plan, RunFolder
from pruning.rankings import Ranking
from pruning.recipe import Base, Recipe, read_recipe
from pruning.rounds import rounds

BEFORE = "before"


class Run:
    def __init__(self, folder: RunFolder, corpus: Corpus) -> None:
        self.folder, self.given = folder, corpus  # without drawn photos
        self.recipe, self.start = folder.plan.recipe, folder.plan.start
        self.corpus = corpus.with_drawn(self.recipe.data.drawn_photos, folder.path / "drawn")
        self._teachers: dict[str, Features] = {}

    @classmethod
    def begin(cls, path: Path, recipe: Recipe, data: Sequence[Path], start: Path | None) -> "Run":
        data, start = [folder.resolve() for folder in data], start and start.resolve()
        first = read_recipe(recipe.after) if recipe.after and not start else None
        if first and first.after:
            raise EarsightError(f"the recipe {recipe.after} must not have an `after` too")
        corpus, start = read_corpus(data, recipe.data), path.resolve() / BEFORE if first else start
        plan = Plan(recipe=recipe, data=data, fingerprint=corpus.fingerprint, start=start)
        run = cls(RunFolder.begin(path, plan), corpus)
        if first:
            run.before = cls.begin(path / BEFORE, first, data, None)
        return run

    @classmethod
    def open(cls, path: Path) -> "Run":
        folder = RunFolder(path)
        return cls(folder, folder.corpus())

    @cached_property
    def before(self) -> "Run | None":
        """That of the recipe's `after`."""
        own = self.folder.path.resolve() / BEFORE
        return Run.open(own) if self.start == own else None

    def branch(self, path: Path, ranking: Ranking, seed: int | None) -> "Run":
        """A run that shares this one's unpruned model and close look, and prunes in its own way."""
        self.train()
        plan = self.folder.plan.model_copy(deep=True)
        glance = plan.recipe.glance
        glance.prune.ranking = ranking
        if seed is not None:
            glance.prune.seed = glance.each_round.seed = seed
        if self.before:
            plan.start = path.resolve() / BEFORE
        other = RunFolder.begin(path, plan)
        if self.before:
            self.before.branch(path / BEFORE, ranking, seed)
        by_lead(lambda: self.folder.lend(other))
        return Run(other, self.given)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if not (started := self.before or self._started("glance")):
            return self._own_vocabulary
        if new := set(self.corpus.styles) - set(started.vocabulary.styles):
            known = ", ".join(started.vocabulary.styles)
            raise EarsightError(
                f"that model has no style {min(new)}: name each folder one of {known}"
            )
        return started.vocabulary.with_nouns(self._own_vocabulary.nouns)

    @cached_property
    def _own_vocabulary(self) -> Vocabulary:
        corpus = self.corpus
        return build_vocabulary(corpus.photos, corpus.styles, self.recipe.data.least_word_count)

    @cached_property
    def lessons(self) -> dict[int, Lesson]:
        photos = self.corpus.photos
        return {row: lesson_of(photos[row], self.vocabulary) for row in self.corpus.rows("train")}

    @cached_property
    def glance_lessons(self) -> dict[int, Lesson]:
        if not self.recipe.glance.taught:
            return self.lessons
        return taught_by(self.close().decoder, self._teacher("close"), self.lessons)

    def train(self) -> None:
        """Everything that comes before pruning."""
        if self.before:
            self.before.train()
        elif not self.start:
            self.unpruned()
        if self.recipe.close:
            self.close()

    def unpruned(self) -> Network:
        return self._trained("unpruned", lambda: self._new("unpruned"))

    def close(self) -> Network:
        return self._trained("close", lambda: self._started("close") or self._new("close"))

    def glance(self) -> Network:
        glance, stage = self.recipe.glance, self.folder.stage

        def recovered(state: Path) -> Network:
            network = stage("glance-pruned", self._pruned)
            if glance.recover:
                self._recover(network, glance.recover, self.glance_lessons, state)
            return network

        def fitted(state: Path) -> Network:
            return self._fit(stage("glance-recovered", recovered), "glance", glance.fit, state)

        def reinforced(state: Path) -> Network:
            return self._fit(stage("glance-fitted", fitted), "glance", glance.reinforce, state)

        return stage("glance", reinforced)

    def features(self, encoder: Encoder, name: str, views: int = 1) -> list[Features]:
        return [
            cached_features(encoder, self.corpus.photos, self.folder.features(name, view), view)
            for view in range(views)
        ]

    def _trained(self, name: str, begin: Callable[[], Network]) -> Network:
        base, stage = self._base(name), self.folder.stage

        def fitted(state: Path) -> Network:
            return self._fit(begin(), name, base.fit, state)

        def reinforced(state: Path) -> Network:
            return self._fit(stage(f"{name}-fitted", fitted), name, base.reinforce, state)

        return stage(name, reinforced if base.reinforce else fitted)

    def _base(self, name: str) -> Base:
        return self.recipe.close if name == "close" and self.recipe.close else self.recipe.unpruned

    def _pretrained(self, name: str) -> Encoder:
        base = self._base(name)
        return (Dino if name == "close" else Vgg).pretrained(base.side, base.weights)

    def _teacher(self, name: str) -> Features:
        if name not in self._teachers:  # every round asks, and VGG16's file is 500 MB
            self._teachers[name] = self.features(self._pretrained(name), name)[0]
        return self._teachers[name]

    def _new(self, name: str) -> Network:
        base, encoder = self._base(name), self._pretrained(name)
        torch.manual_seed(base.fit.seed)
        return Network(
            encoder, self.vocabulary, self.recipe.decoder, Provenance(weights=base.weights)
        )

    def _started(self, look: str) -> Network | None:
        if not self.start:
            return None
        if self.before and look == "glance":
            self.before.glance()
        network = Network.load(self.start / f"{look}.safetensors")
        network.add_nouns(self._own_vocabulary.nouns)
        return network

    def _pruned(self, state: Path) -> Network:
        glance = self.recipe.glance

        def fine_tune(network: Network) -> None:
            number = len(network.provenance.rounds)
            seed = 1000 * glance.each_round.seed + number
            recovery = glance.each_round.model_copy(update={"seed": seed})
            self._recover(
                network, recovery, self.lessons, state.with_stem(f"glance-round-{number}")
            )

        if self.folder.has("glance-round"):
            network = Network.load(self.folder.checkpoint("glance-round"))
        else:
            network = self._started("glance") or self.unpruned()
        network.encoder.side = glance.side
        for smaller in rounds(network, self.corpus.photos, self.lessons, glance.prune, fine_tune):
            self.folder.keep("glance-round", network := smaller)
        return network

    def _recover(
        self, network: Network, recovery: Recovery, lessons: dict[int, Lesson], state: Path
    ) -> None:
        teachers = {name: self._teacher(name) for name in recovery.teachers}
        recover(network, self.corpus.photos, lessons, teachers, recovery, state)

    def _fit(self, network: Network, name: str, fit: Fit | None, state: Path) -> Network:
        """Trains the decoder alone, on its encoder's cached features."""
        if fit:
            views = self.features(network.encoder, name, fit.views)
            lessons = self.glance_lessons if name == "glance" else self.lessons
            if isinstance(fit, Reinforcement):
                styles = [
                    i for i, style in enumerate(self.vocabulary.styles) if style in fit.styles
                ]
                reinforce(network.decoder, views, lessons, styles, fit, state)
            else:
                fit_decoder(network.decoder, views, lessons, fit, state)
        return network
