"""How well taught things are told apart, and how fast.

    python benchmarks/things.py FOLDER

FOLDER holds a folder of photos for each object. In each trial, half of the objects are taught from
four views: their first four in even trials, and any four in odd ones.
"""

import sys
import timeit
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from captioner.describer import Describer
from device_app import recognition
from device_app.recognition import Recogniser
from device_app.shot import Shot
from device_app.teaching import Lesson
from device_app.things import Thing

TRIALS, VIEWS = 200, 4


def trial(objects: list[list[Lesson]], number: int) -> tuple[float, float]:
    """The share of other views that get the right name, and of untaught ones that get any."""
    rng, things, own, strangers = np.random.default_rng(number), [], [], []
    for place, which in enumerate(rng.permutation(len(objects))):
        views = objects[which]
        views = [views[i] for i in rng.permutation(len(views))] if number % 2 else views
        if place < len(objects) // 2:
            things.append(Thing(views[0].name, [a for v in views[:VIEWS] for a in v.appearances]))
            own += views[VIEWS:]
        else:
            strangers += views
    known = Recogniser(things)

    def name(view: Lesson) -> str | None:
        return (match := known.match(view.appearances[0])) and match.name

    return fmean(name(v) == v.name for v in own), fmean(bool(name(v)) for v in strangers)


def main(folder: Path) -> None:
    describer, objects = Describer(), []
    for own in sorted(each for each in folder.iterdir() if each.is_dir()):
        objects.append([])
        for photo in sorted(own.glob("*.jpg")):
            objects[-1].append(lesson := Lesson(own.name, describer))
            lesson.add(Shot(photo))
    shipped = recognition.ALIKE
    for recognition.ALIKE in (
        shipped - 0.02,
        shipped - 0.005,
        shipped + 0.005,
        shipped + 0.02,
        shipped,
    ):
        right, wrong = zip(*(trial(objects, number) for number in range(TRIALS)), strict=True)
        print(
            f"From a cosine of {recognition.ALIKE:.3f}: right {fmean(right):.3f} (deviation "
            f"{stdev(right):.3f}), untaught named {fmean(wrong):.3f} ({stdev(wrong):.3f})"
        )
    codes = [code for view in objects[0][:VIEWS] for code in view.appearances]
    many = Recogniser([Thing(str(number), codes) for number in range(1000)])
    each_ms = timeit.timeit(lambda: many.match(codes[0]), number=1000)
    print(f"One match among 1,000 things: {each_ms:.2f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__)))
