"""From a run to a bundle: export, calibrate, and score on the validation photos."""

import shutil
from pathlib import Path

import numpy as np
import torch

from captioner.bundle import Bundle
from captioner.describer import Describer
from captioner.description import LookName
from captioner.errors import EarsightError
from captioner.training.calibration import LEAST_PHOTOS, calibrate
from captioner.training.evaluation import describe_all, measures
from captioner.training.export import Experience, export
from captioner.training.features import range_samples
from captioner.training.network import Network
from pruning.run import Run
from pruning.trial import slight_experience

SCORED_PHOTOS = 1000  # of each validation set
FAMILIAR_PHOTOS = 25_000  # at most, to find the kinds of photo that a look knows


def release(run: Run, folder: Path, checkpoints: Path | None = None) -> None:
    """Of the glance, or of the unpruned model if the run has not been pruned."""
    for target in (folder, checkpoints):
        if target and target.exists() and any(target.iterdir()):
            raise EarsightError(f"{target} already exists: choose a new folder")
    result = run.folder.result()
    networks: dict[LookName, Network] = {"glance": Network.load(result)}
    networks["glance"].add_nouns(run.vocabulary.nouns)
    experience: dict[LookName, Experience] = {
        "glance": _experience(run, networks["glance"], result.stem)
    }
    if run.folder.checkpoint("close").exists():
        networks["close"] = run.close()
        experience["close"] = _experience(run, networks["close"], "close")

    partial = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    manifest = export(networks, experience, run.recipe.export, partial)
    held_out = [run.corpus.photos[row] for row in run.corpus.rows("calibration")]
    manifest.calibration = calibrate(Bundle(partial), held_out, run.recipe.calibrate)
    manifest.recipe = run.recipe.model_dump(mode="json")
    manifest.write(partial)
    manifest.scores = _scores(run, Describer(partial))
    manifest.write(partial)
    partial.replace(folder)
    if checkpoints:
        checkpoints.mkdir(parents=True, exist_ok=True)
        for look, network in networks.items():
            network.save(checkpoints / f"{look}.safetensors", compact=True)


def _experience(run: Run, network: Network, name: str) -> Experience:
    if len(run.corpus.rows("calibration")) < LEAST_PHOTOS:
        return slight_experience(network, run.corpus.photos)
    # Drawn photos make nothing familiar to the glance, which would then answer alone.
    rows = (run.corpus if name == "close" else run.given).rows("train")
    features = run.features(network.encoder, name)[0]
    some = rows[:: 1 + len(rows) // FAMILIAR_PHOTOS]
    wholes = np.concatenate(
        [features[some[at:][:256]][:, 0].copy() for at in range(0, len(some), 256)]
    )
    return Experience(
        range_samples(run.corpus.photos, network.encoder.side), torch.tensor(wholes).float()
    )


def _scores(run: Run, describer: Describer) -> dict[str, dict[str, float]]:
    scores, validation = {}, [run.corpus.photos[row] for row in run.corpus.rows("val")]
    for style in run.corpus.styles:
        if photos := [photo for photo in validation if photo.style == style][:SCORED_PHOTOS]:
            scores[f"{style}/val"] = measures(
                photos, describe_all(describer, photos, "auto", style)
            )
    return scores
