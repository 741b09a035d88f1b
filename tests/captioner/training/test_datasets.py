import json

import pytest

from captioner.training.corpus import CorpusSettings, read_corpus
from captioner.training.datasets import DataError, read_set

FLICKR8K = {
    "Flickr8k.token.txt": "a.jpg#0\tA dog runs .\na.jpg#1\tA dog 's ball\nb.jpg#0\tA cat\n"
    "c.jpg#0\tA hen\nlost.jpg.1#0\tNo photo\n",
    "Flickr_8k.trainImages.txt": "a.jpg\n",
    "Flickr_8k.devImages.txt": "b.jpg\n",
    "Flickr_8k.testImages.txt": "c.jpg\n",
    **{f"Flicker8k_Dataset/{name}.jpg": "" for name in "abc"},
}
COCO = {
    "annotations/captions_val2017.json": json.dumps(
        {
            "images": [{"id": 7, "file_name": "7.jpg"}],
            "annotations": [{"image_id": 7, "caption": "A bus."}],
        }
    ),
    "val2017/7.jpg": "",
}
METADATA = {
    "train/metadata.jsonl": '{"file_name": "m.jpg", "caption": "A mug", "nouns": ["Mug"]}\n',
    "train/m.jpg": "",
}


def laid_out(folder, files, save=str):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(save(text).encode())
    return folder


@pytest.mark.parametrize(
    "save",
    [str, lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n\r\n")],
    ids=["clean", "windows"],
)
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            FLICKR8K,
            [
                ("train", ["a dog runs", "a dog's ball"], ()),
                ("val", ["a cat"], ()),
                ("test", ["a hen"], ()),
            ],
        ),
        (COCO, [("val", ["a bus"], ())]),
        (METADATA, [("train", ["a mug"], ("mug",))]),
    ],
    ids=["flickr8k", "coco", "metadata"],
)
def test_each_layout_is_read(files, expected, save, tmp_path):
    photos = read_set(laid_out(tmp_path / "Mine", files, save))
    assert [(p.split, list(map(" ".join, p.captions)), p.nouns) for p in photos] == expected
    assert {photo.style for photo in photos} == {"mine"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": ""}, "has no Flickr8k.token.txt"),
        (
            {"metadata.jsonl": '{"file_name": "gone.jpg"}'},
            "1 labelled photos are missing.*gone.jpg",
        ),
        ({"metadata.jsonl": '\n{"caption": "A mug"}'}, "line 2: file_name field required"),
        ({"annotations/captions_val.json": "{}"}, "not a COCO captions file"),
        (FLICKR8K | {"Flickr8k.token.txt": "image,caption"}, "line 1: expected name.jpg#0"),
    ],
)
def test_a_fault_is_named(files, cause, tmp_path):
    with pytest.raises(DataError, match=cause):
        read_set(laid_out(tmp_path, files))


def test_a_run_never_sees_test_photos_and_never_trains_on_calibration_photos(tmp_path):
    folders = [laid_out(tmp_path / "home", METADATA), laid_out(tmp_path / "flickr8k", FLICKR8K)]
    corpus = read_corpus(folders, CorpusSettings(calibration_names=["m*"]))
    splits = {photo.path.name: photo.split for photo in corpus.photos}
    assert splits == {"a.jpg": "train", "b.jpg": "val", "m.jpg": "calibration"}
    assert corpus.styles == ["home", "flickr8k"]
