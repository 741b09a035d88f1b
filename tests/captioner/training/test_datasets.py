import csv
import io
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from captioner.training.corpus import CorpusSettings, read_corpus
from captioner.training.datasets import read_set
from captioner.training.layouts import DataError
from captioner.words import tokenize

PHOTO = None  # as a file's content: a real one


def coco(*captions, **flags):
    rows = [{"image_id": 7, "caption": caption} for caption in captions]
    rows += [{"image_id": 7, "caption": "Spam", flag: True} for flag in flags]
    return json.dumps({"images": [{"id": 7, "file_name": "a.jpg"}], "annotations": rows})


DOG = ["A dog , running .", "A dog 's ball"]
KARPATHY = {"filename": "a.jpg", "split": "restval", "sentences": [{"raw": each} for each in DOG]}
LAYOUTS = {
    "flickr8k": {
        "Flickr8k.token.txt": f"a.jpg#0\t{DOG[0]}\na.jpg#1\t{DOG[1]}\nlost.jpg.1#0\tNo photo\n",
        "Flickr8k.lemma.token.txt": "a.jpg#0\tA dog run\n",
        "Flickr_8k.trainImages.txt": "a.jpg\n",
        "Flicker8k_Dataset/a.jpg": PHOTO,
        "__MACOSX/Flicker8k_Dataset/a.jpg": "",
    },
    "kaggle": {
        "captions.txt": f'image,caption\na.jpg,"{DOG[0]}"\na.jpg,{DOG[1]}\n',
        "Images/a.jpg": PHOTO,
    },
    "karpathy": {
        "dataset_flickr8k.json": json.dumps({"images": [KARPATHY]}),
        "images/a.jpg": PHOTO,
    },
    "coco": {
        "annotations/captions_train2017.json": coco(*DOG),
        "train2017/a.jpg": PHOTO,
        "val2017/a.jpg": "",
    },
    "vizwiz": {
        "annotations/train.json": coco(*DOG, is_rejected=1, is_precanned=1),
        "train/a.jpg": PHOTO,
    },
    "metadata": {
        "Train/metadata.jsonl": json.dumps({"file_name": "a.jpg", "captions": DOG}),
        "Train/a.jpg": PHOTO,
    },
    "spreadsheet": {
        "My photos.CSV": "Holiday;;\n;;\nCaption ;File name;Split\n"
        f"{DOG[0]};A.JPG;TRAIN\n;;\n{DOG[1]};A.JPG;\n",
        "a.jpg": PHOTO,
    },
    "pasted": {
        "labels.csv": f"```csv\nimage,caption\na.jpg,{DOG[0]}\na.jpg,{DOG[1]}\n```\n",
        "a.jpg": PHOTO,
    },
    "typed": {"labels.csv": f"image, caption\na.jpg, {DOG[0]}\na.jpg, {DOG[1]}", "a.jpg": PHOTO},
}


def laid_out(folder, files, save=str):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is PHOTO:
            Image.new("RGB", (8, 8)).save(folder / name)
        else:
            (folder / name).write_bytes(save(text).encode())
    return folder


def from_windows(text):
    return "\ufeff\r\n" + text.replace("\n", "\r\n\r\n")


@pytest.mark.parametrize("save", [str, from_windows])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_photo(layout, save, tmp_path):
    found = read_set(laid_out(tmp_path / "Mine", LAYOUTS[layout], save))
    (photo,) = found.photos
    assert list(map(" ".join, photo.captions)) == ["a dog running", "a dog's ball"]
    assert (photo.style, photo.split, found.faults) == ("mine", "train", {})


@given(
    st.lists(st.text('ab ,;"\t|\n', min_size=1), min_size=1, max_size=4), st.sampled_from(",;\t|")
)
def test_any_caption_survives_any_separator(tmp_path_factory, captions, separator):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows(
        [("image", "caption"), *(("a.jpg", each) for each in captions)]
    )
    folder = laid_out(tmp_path_factory.mktemp("set"), {"a.csv": table.getvalue(), "a.jpg": PHOTO})
    expected = [tuple(words) for words in map(tokenize, captions) if words]
    assert list(read_set(folder).photos[0].captions) == expected


def test_accents_and_apostrophes_read_the_same_however_they_are_typed():
    assert tokenize("A Cafe\u0301\u2019s") == tokenize("a caf\u00e9's") == ["a", "caf\u00e9's"]


def test_missing_and_broken_photos_are_counted_and_named(tmp_path, caplog):
    files = {"a.csv": "image,caption\na.jpg,A\nb.jpg,B\nc.jpg,C", "a.jpg": PHOTO, "b.jpg": ""}
    assert len(read_set(laid_out(tmp_path, files)).photos) == 1
    assert "2 photos" in caplog.text
    assert "b.jpg: the file is empty" in caplog.text
    assert "c.jpg: the file cannot be opened" in caplog.text


def test_drawn_splits_are_by_photo_and_stay_when_photos_are_added(tmp_path):
    def splits(count):
        names = [f"{number}.png" for number in range(count)]
        table = "image,caption\n" + "".join(f"{name},One\n{name},Two\n" for name in names)
        photos = read_set(laid_out(tmp_path, {"a.csv": table} | dict.fromkeys(names))).photos
        return [photo.split for photo in photos]

    few, many = splits(20), splits(300)
    assert few == many[:20]
    assert Counter(many) == pytest.approx({"train": 240, "val": 30, "test": 30}, abs=15)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": ""}, "has no labels"),
        (
            {"metadata.jsonl": '{"file_name": "gone.jpg"}'},
            "no labelled photo can be read.*gone.jpg",
        ),
        ({"metadata.jsonl": '\n{"caption": "A mug"}'}, "line 2: file_name field required"),
        ({"captions.json": '{"images": [{}], "annotations": []}'}, "lacks 'id'"),
        ({"Flickr8k.token.txt": "image,caption"}, "line 1: expected name.jpg#0"),
        ({"a.csv": "caption,image\nA dog, running,a.jpg"}, "line 2: more cells"),
        ({"a.csv": 'image,caption\na.jpg,"A dog\nb.jpg,A cat'}, "line 3: unexpected end"),
        ({"a.csv": "image,text,caption\na.jpg,A,B"}, "two columns could be the caption"),
        ({"a.csv": "image,caption,split\na.jpg,A,later"}, "'later' is not train"),
        (
            {"a.csv": "image,caption,split\na.jpg,A,test\na.jpg,B,train", "a.jpg": PHOTO},
            "test and train",
        ),
        ({"a.csv": "image,caption\na.jpg,A", "x/a.jpg": PHOTO, "y/a.jpg": PHOTO}, "several photos"),
    ],
)
def test_a_fault_is_named(files, cause, tmp_path):
    with pytest.raises(DataError, match=cause):
        read_set(laid_out(tmp_path, files))


def test_a_run_never_sees_test_photos_and_never_trains_on_calibration_photos(tmp_path):
    table = (
        "image,caption,split,nouns\na.jpg,A,train,\nb.jpg,B,dev,\nc.jpg,C,test,\nm.jpg,M,train,Mug."
    )
    files = {"a.csv": table} | {f"{name}.jpg": PHOTO for name in "abcm"}
    corpus = read_corpus([laid_out(tmp_path, files)], CorpusSettings(calibration_names=["m*"]))
    splits = {photo.path.name: photo.split for photo in corpus.photos}
    assert splits == {"a.jpg": "train", "b.jpg": "val", "m.jpg": "calibration"}
    assert corpus.photos[-1].nouns == ("mug",)
