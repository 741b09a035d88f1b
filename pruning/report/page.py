"""The report's sections."""

from collections.abc import Iterator, Sequence

from captioner.picture import WORKING_SIDE, read_picture, to_square
from captioner.training.datasets import Photo
from captioner.training.evaluation import ROUGE_BANDS, rouge_bands
from captioner.training.network import Network
from pruning.report.attention import attention_strip, photo_tag
from pruning.report.benches import Bench
from pruning.report.markup import Html, document, table, tag
from pruning.report.plots import Plot
from pruning.report.study import Study

MEASURES = {"bleu_4": "BLEU-4", "cider": "CIDEr"}
EXAMPLES = 4


def page(studies: Sequence[Study], photos: Sequence[Photo], benches: Sequence[Bench]) -> str:
    sections = {
        "Before and after": _summary(studies, len(photos)),
        "Quality by round": _quality(studies),
        "Quality against latency": _latency(studies),
        "Widths by layer": _widths(studies),
        "How far the evaluations overlapped": _overlap(studies),
        "Words kept from the first model": _rouge(studies),
        "Time and battery": _battery(benches),
        "Captions and attention": _examples(studies, photos),
    }
    body = (tag("section", tag("h2", title), *parts) for title, parts in sections.items())
    return document("What pruning cost", *body)


def by_round(studies: Sequence[Study], measure: str) -> Plot:
    plot = Plot("Round", MEASURES[measure])
    for study in studies:
        plot.add(study.ranking, study.scores(measure).items())
    return plot


def _summary(studies: Sequence[Study], count: int) -> Iterator[Html]:
    yield tag(
        "p", f"In int8 on {count} validation photos, timed on the machine that made this page."
    )
    starts = {study.before.checkpoint: study for study in reversed(studies)}.values()
    models = [(f"Start of {study.name}", "", study.before) for study in starts]
    models += [(study.name, study.ranking, study.after) for study in studies]
    header = ["Model", "Ranking", "Rounds", "Billion multiply-adds", "BLEU-4", "CIDEr", "Median ms"]
    rows = (
        [name, ranking, len(model.provenance.rounds), model.multiply_adds / 1e9]
        + [model.trial.scores[measure] for measure in (*MEASURES, "latency_ms")]
        for name, ranking, model in models
    )
    yield table(header, rows)


def _quality(studies: Sequence[Study]) -> Iterator[Html]:
    yield tag("p", "A line is the mean of a ranking's runs, and its band is their range. ",
              "Rounds between the ends are shown if the recipe set scored_photos.")  # fmt: skip
    yield from (by_round(studies, measure).html() for measure in MEASURES)


def _latency(studies: Sequence[Study]) -> Iterator[Html]:
    yield tag("p", "Each point is one round, timed when it was scored.")
    plot = Plot("Median ms a photo", "CIDEr", joined=False)
    for study in studies:
        times_ms, ciders = study.scores("latency_ms"), study.scores("cider")
        plot.add(study.ranking, zip(times_ms.values(), ciders.values(), strict=True))
    yield plot.html()


def _widths(studies: Sequence[Study]) -> Iterator[Html]:
    plot = Plot("Layer", "Maps")
    for study in studies:
        plot.add(study.ranking, enumerate(study.after.widths, 1))
        plot.add("start", enumerate(study.before.widths, 1))
    plot.lines["start"] = plot.lines.pop("start")  # last, so that each ranking keeps its colour
    yield plot.html()


def _overlap(studies: Sequence[Study]) -> Iterator[Html]:
    yield tag("p", "Maps overlap when two or more evaluations name them among their lowest.")
    agreed, asked = Plot("Round", "Maps that overlapped"), Plot("Round", "Evaluations")
    for study in studies:
        rounds = list(enumerate(study.after.provenance.rounds, 1))
        if rounds:
            agreed.add(study.ranking, ((number, each.overlapping) for number, each in rounds))
            asked.add(study.ranking, ((number, each.evaluations) for number, each in rounds))
    yield from (plot.html() for plot in (agreed, asked) if plot.lines)


def _rouge(studies: Sequence[Study]) -> Iterator[Html]:
    yield tag("p", "The share of photos, by how much of the first model's caption is kept.")
    bands = {s.name: rouge_bands(s.after.trial.captions, s.before.trial.captions) for s in studies}
    for order in "12L":
        rows = (
            [name, *own[f"rouge_{order.lower()}_bands"].values()] for name, own in bands.items()
        )
        yield tag("h3", f"ROUGE-{order} recall")
        yield table(["Run", *ROUGE_BANDS], rows)


def _battery(benches: Sequence[Bench]) -> Iterator[Html]:
    if not benches:
        yield tag(
            "p", "Not measured. Save what earsight bench --json prints, and give it with --bench."
        )
        return
    time, charge = Plot("Images", "Cumulative seconds"), Plot("Images", "Cumulative mAh")
    for bench in benches:
        time.add(bench.model, enumerate(bench.series.elapsed_s, 1))
        if bench.series.cumulative_mah:
            charge.add(bench.model, enumerate(bench.series.cumulative_mah, 1))
    rows = ([b.model, b.latency_ms, b.charge_mah or "unknown", b.charge_method] for b in benches)
    yield table(["Model", "Median ms", "mAh an image", "Method"], rows)
    yield from (plot.html() for plot in (time, charge) if plot.lines)


def _examples(studies: Sequence[Study], photos: Sequence[Photo]) -> Iterator[Html]:
    study = next((each for each in studies if each.after.provenance.rounds), studies[0])
    yield tag("p", f"From {study.name}. Bright is where the decoder looked for that word.")
    models = {"Before": study.before, "After": study.after}
    networks = {when: Network.load(model.checkpoint) for when, model in models.items()}
    for place in range(0, len(photos), -(-len(photos) // EXAMPLES)):
        photo = photos[place]
        yield tag("h3", photo.path.name)
        yield photo_tag(
            to_square(read_picture(photo.path), WORKING_SIDE), " ".join(photo.captions[0])
        )
        for when, model in models.items():
            words = model.trial.captions[place]
            yield tag("p", tag("strong", f"{when}:"), " ".join(words))
            yield attention_strip(networks[when], photo, words)
