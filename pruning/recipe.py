"""A recipe: every setting of a run, from a TOML file."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from captioner.errors import EarsightError
from captioner.training.calibration import Calibrating
from captioner.training.corpus import CorpusSettings
from captioner.training.decoder import DecoderShape
from captioner.training.decoding import Fit
from captioner.training.export import Export
from captioner.training.recovery import Recovery
from captioner.training.rollout import Reinforcement
from pruning.settings import Pruning

RECIPES = Path(__file__).with_name("recipes")


class RecipeError(EarsightError):
    """A recipe is missing or has a mistake."""


class Base(BaseModel, extra="forbid"):
    """A pretrained encoder, and the decoder that is first fitted to it."""

    weights: str  # a name on the Hugging Face hub, or a safetensors file
    side: int = Field(ge=28, le=448)
    fit: Fit
    reinforce: Reinforcement | None = None


class Glance(BaseModel, extra="forbid"):
    side: int = Field(ge=32, le=448)
    prune: Pruning
    each_round: Recovery
    taught: bool = False  # also learn the close look's sentences and nouns
    recover: Recovery | None = None
    fit: Fit | None = None
    reinforce: Reinforcement | None = None


class Recipe(BaseModel, extra="forbid"):
    format: int = Field(1, le=1)
    name: str
    after: str | None = None  # a recipe to carry out first and train on from, unless given a start
    data: CorpusSettings = CorpusSettings()
    decoder: DecoderShape = DecoderShape()
    unpruned: Base
    close: Base | None = None
    glance: Glance
    export: Export = Export()
    calibrate: Calibrating = Calibrating()

    def model_post_init(self, _: object) -> None:
        recoveries = filter(None, [self.glance.each_round, self.glance.recover])
        wanted = {teacher for recovery in recoveries for teacher in recovery.teachers}
        if unknown := wanted - {"unpruned", "close"}:
            raise ValueError(f"a teacher is unpruned or close, not {min(unknown)}")
        if not self.close and ("close" in wanted or self.glance.taught):
            raise ValueError("the glance cannot learn from a close look without a [close] table")


def read_recipe(name: str) -> Recipe:
    """One of the recipes that come with Earsight, or a file."""
    own = {file.stem: file for file in sorted(RECIPES.glob("*.toml"))}
    file = own.get(name, Path(name))
    try:
        recipe = Recipe.model_validate(
            {"name": file.stem} | tomllib.loads(file.read_text("utf-8-sig"))
        )
    except OSError:
        raise RecipeError(f"the recipe {name} is not a file, nor one of {', '.join(own)}") from None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "settings"
        raise RecipeError(f"in the recipe {name}, {key}: {first['msg'].lower()}") from None
    except ValueError as error:
        raise RecipeError(f"the recipe {name} is not valid UTF-8 TOML: {error}") from None
    if recipe.after and recipe.after not in own:
        recipe.after = str((file.parent / recipe.after).resolve())
    return recipe
