"""`earsight-lab`: from captioned photos to a bundle for the device."""

import importlib.util
import json
import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from captioner.describer import Describer, LookChoice
from captioner.errors import EarsightError
from captioner.training.datasets import read_set
from captioner.words import tokenize

if TYPE_CHECKING:
    from pruning.rankings import Ranking

# torch takes seconds to import and comes only with the lab extra, so each command imports its own.

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
out_option = click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


class Lab(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        logging.basicConfig(format="%(message)s")
        for package in ("captioner", "pruning"):
            logging.getLogger(package).setLevel(logging.INFO)
        try:
            if not importlib.util.find_spec("torch"):
                raise EarsightError('the lab needs its extra: pip install ".[lab]"')
            return super().invoke(ctx)
        except (EarsightError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Lab)
def main() -> None:
    """Train, prune, export and evaluate Earsight's captioner."""


def training_command(name: str, summary: str) -> click.Command:
    @main.command(name, help=summary)
    @click.option(
        "--recipe", default="shipped", show_default=True, help="paper, shipped, smoke or a file."
    )
    @click.option(
        "--data",
        required=True,
        multiple=True,
        type=FOLDER,
        help="Photo sets; the first gives the default style.",
    )
    @click.option(
        "--start", type=FOLDER, help="Train on from the glance and close checkpoints here."
    )
    @out_option
    @click.argument("more", nargs=-1, type=FOLDER, metavar="")
    def command(
        recipe: str, data: tuple[Path, ...], more: tuple[Path, ...], start: Path | None, out: Path
    ) -> None:
        from captioner.training import workers
        from pruning.recipe import read_recipe
        from pruning.release import release
        from pruning.run import Run

        with workers.together():
            run = Run.begin(out, read_recipe(recipe), [*data, *more], start)
            run.train()
            if name == "train":
                return
            run.glance()
        if workers.LEAD:
            if not (out / "bundle").exists():
                release(run, out / "bundle")
            click.echo(f"The bundle is in {out / 'bundle'}")

    return command


training_command("run", "The whole chain, to OUT/bundle. The same command resumes it.")
training_command("train", "Train the unpruned model, and the close look if the recipe has one.")


@main.command()
@click.argument("folder", metavar="RUN", type=FOLDER)
@click.option(
    "--ranking",
    type=click.Choice(["single", "overlap", "overlap-oracle", "random"]),
    default="overlap-oracle",
)
@click.option("--seed", type=click.IntRange(0), help="Instead of the recipe's.")
@out_option
def prune(folder: Path, ranking: "Ranking", seed: int | None, out: Path) -> None:
    """Prune a trained run into a new one, by its recipe."""
    from captioner.training import workers
    from pruning.run import Run

    with workers.together():
        Run.open(folder).branch(out, ranking, seed).glance()


@main.command()
@click.argument("folder", metavar="RUN", type=FOLDER)
@out_option
@click.option(
    "--checkpoints",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write compact checkpoints for --start here.",
)
def export(folder: Path, out: Path, checkpoints: Path | None) -> None:
    """Write a run's model as a calibrated bundle."""
    from pruning.release import release
    from pruning.run import Run

    release(Run.open(folder), out, checkpoints)


@main.command()
@click.argument("folder", metavar="RUN|BUNDLE", type=FOLDER)
@click.option("--data", required=True, type=FOLDER)
@click.option(
    "--split",
    type=click.Choice(["train", "val", "test", "all"]),
    help="Default: val, or all of a set that the model has not met.",
)
@click.option("--look", type=click.Choice(["auto", "glance", "close"]), default="auto")
@click.option("--style", help="Default: the set's own if the model has it, else the wearer's.")
@click.option("--against", type=FOLDER, help="Also compare with this model's captions, by ROUGE.")
@json_option
def evaluate(
    folder: Path,
    against: Path | None,
    data: Path,
    split: str | None,
    look: LookChoice,
    style: str | None,
    as_json: bool,
) -> None:
    """Score a model on labelled photos, through the device's runtime."""
    from captioner.training.evaluation import describe_all, measures, rouge_bands

    found = read_set(data)
    own = found.photos[0].style
    with ExitStack() as models:
        describers = [models.enter_context(_describer(each)) for each in (folder, against) if each]
        split = split or found.unseen_split(any(own in each.styles for each in describers))
        photos = [photo for photo in found.photos if split in (photo.split, "all")]
        if not photos:
            raise EarsightError(f"{data} has no {split} photos: choose others with --split")
        answers = [
            describe_all(each, photos, look, style or (own if own in each.styles else None))
            for each in describers
        ]
    captions = ([tokenize(answer.caption or "") for answer in each] for each in answers)
    bands = rouge_bands(*captions) if against else {}
    _show({"split": split, **measures(photos, answers[0]), **bands}, as_json)


@main.command()
@click.argument("folders", metavar="RUN...", nargs=-1, required=True, type=FOLDER)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Default: report.html in the first RUN.",
)
@click.option(
    "--bench",
    "benches",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of what `earsight bench --json` printed.",
)
@click.option(
    "--photos", type=click.IntRange(1), default=100, show_default=True, help="To try each model on."
)
def report(
    folders: tuple[Path, ...], out: Path | None, benches: tuple[Path, ...], photos: int
) -> None:
    """Write one HTML page on what pruning cost these runs."""
    from pruning.report.benches import read_benches
    from pruning.report.page import page
    from pruning.report.study import studies_of

    out = out or folders[0] / "report.html"
    measured = [bench for file in benches for bench in read_benches(file)]
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page(*studies_of(folders, photos), measured), "utf-8", errors="replace")
    click.echo(f"The report is {out}")


@main.command("data")
@click.argument("folder", metavar="DIR", type=FOLDER)
@json_option
def count(folder: Path, as_json: bool) -> None:
    """Count a photo set's usable images, captions and splits."""
    found = read_set(folder)
    photos = [photo for photo in found.photos if photo.captions]
    captions = sum(len(photo.captions) for photo in photos)
    splits = dict(Counter(photo.split for photo in photos))
    _show(
        {
            "images": len(photos),
            "captions": captions,
            "splits": splits,
            "left_out": len(found.faults),
        },
        as_json,
    )


@contextmanager
def _describer(folder: Path) -> Iterator[Describer]:
    """Of a bundle, of a run's bundle, or of a run that is exported just for this."""
    from pruning.folder import PLAN
    from pruning.release import release
    from pruning.run import Run

    if (folder / "bundle").is_dir():
        yield Describer(folder / "bundle")
    elif (folder / PLAN).exists():
        with tempfile.TemporaryDirectory() as scratch:
            release(Run.open(folder), Path(scratch, "bundle"))
            yield Describer(Path(scratch, "bundle"))
    else:
        yield Describer(folder)


def _show(fields: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(fields))
        return
    for name, value in fields.items():
        text = (
            ", ".join(f"{key} {each}" for key, each in value.items())
            if isinstance(value, dict)
            else value
        )
        click.echo(f"{name}: {text}")
