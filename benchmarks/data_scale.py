"""How the time and memory of preparing data grow with the set.

    python benchmarks/data_scale.py PHOTO [COUNT...]

Each set is COUNT links to PHOTO, with five captions each in COCO's layout. Preparing is all that a
run does to a photo before it trains: labels, the check that it opens, lessons, and cached features
(of a narrow encoder, so that the rest shows).
"""

import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def write_set(folder: Path, photo: Path, count: int) -> None:
    chance, words = random.Random(0), [f"word{number}" for number in range(3000)]
    images = [{"id": number, "file_name": f"{number}.jpg"} for number in range(count)]
    for image in images:
        (folder / image["file_name"]).symlink_to(photo.resolve())
    captions = [
        {"image_id": number // 5, "caption": " ".join(chance.choices(words, k=11))}
        for number in range(5 * count)
    ]
    (folder / "captions.json").write_text(json.dumps({"images": images, "annotations": captions}))


def prepare(folder: Path) -> tuple[float, float]:
    from captioner.training.corpus import CorpusSettings, read_corpus
    from captioner.training.encoders import Vgg
    from captioner.training.features import cached_features
    from captioner.training.lessons import build_vocabulary, lesson_of

    began_s = time.perf_counter()
    corpus = read_corpus([folder], CorpusSettings())
    vocabulary = build_vocabulary(corpus.photos, corpus.styles, 5)
    lessons = [lesson_of(photo, vocabulary) for photo in corpus.photos]
    features = cached_features(Vgg(64, [8] * 12 + [512]), corpus.photos, folder / "features.npy")
    for row in range(0, len(lessons) - 64, 64):
        features[range(row, row + 64)]
    return time.perf_counter() - began_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def main(photo: str, *counts: str) -> None:
    for count in map(int, counts or ("3000", "30000")):
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh,
        ):
            write_set(Path(folder), Path(photo), count)
            took_s, peak_mb = fresh.submit(prepare, Path(folder)).result()
        print(f"{count} photos: {took_s:.1f} s, at most {peak_mb:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
