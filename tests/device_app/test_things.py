"""Teaching and recognising, through the commands and with the real model."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from captioner.bundle import DEFAULT_BUNDLE, Bundle
from captioner.reading.codes import Code
from device_app import phrases
from device_app.cli import main
from device_app.eyes import Eyes
from device_app.recognition import Match, Recogniser
from device_app.shot import Shot
from device_app.things import FILE_NAME, Thing, Things, barcode_mark

from .fakes import write_tree

EAN, OTHER_EAN = Code("4006381333931", "bars"), Code("5000112637922", "bars")


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def command(state):
    def invoke(*arguments):
        arguments = list(map(str, [*arguments, "--state", state]))
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return invoke


@pytest.fixture
def cup(samples, tmp_path):
    """Another view of the sample's cup."""
    view = Image.open(samples / "coffee.jpg").rotate(8, Image.Resampling.BILINEAR)
    view.crop(tuple(np.multiply(view.size * 2, [0.08, 0.08, 0.92, 0.92]))).save(
        tmp_path / "cup.jpg"
    )
    return tmp_path / "cup.jpg"


def described(command, *arguments):
    return json.loads(command("describe", "--json", *arguments).stdout)


def test_a_taught_thing_is_named_until_it_is_removed(command, samples, cup, state):
    assert command("things", "add", "my cup", samples / "coffee.jpg").exit_code == 0
    known = described(command, cup)
    assert (known["thing"], known["spoken"][:20]) == ("my cup", "Looks like your cup.")
    assert described(command, samples / "cat.jpg")["thing"] is None
    assert command("things", "list").stdout == "my cup: views 1, barcodes 0.\n"
    assert [(file.name, file.stat().st_size < 30_000) for file in state.iterdir()] == [
        (FILE_NAME, True)
    ]
    assert command("things", "remove", " MY  Cup").exit_code == 0
    assert described(command, cup)["thing"] is None
    assert b"my cup" not in (state / FILE_NAME).read_bytes()
    assert "nothing is taught as" in command("things", "remove", "my cup").stderr


def test_a_barcode_is_a_fact_and_belongs_to_one_thing(command, sheet, tmp_path):
    for name, code in (("own", EAN), ("twin", OTHER_EAN)):
        Image.fromarray(sheet({(200, 200, "EAN13"): code.text})).save(tmp_path / f"{name}.png")
    command("things", "add", "my pills", tmp_path / "own.png")
    assert described(command, tmp_path / "own.png")["spoken"].startswith("Your pills, by its")
    assert "Your pills" in command("read", tmp_path / "own.png").stdout
    assert described(command, tmp_path / "twin.png")["thing"] is None
    assert (
        "already taught as my pills" in command("things", "add", "x", tmp_path / "own.png").stderr
    )
    assert command("things", "list").stdout.count("\n") == 1


def test_a_thing_learns_one_barcode_and_not_its_brands_qr_code(command, sheet, tmp_path, state):
    sides = {
        "front": ("QRCode", "brand"),
        "back": ("EAN13", EAN.text),
        "near": ("EAN13", OTHER_EAN.text),
    }
    for side, (form, text) in sides.items():
        Image.fromarray(sheet({(200, 200, form): text})).save(tmp_path / f"{side}.png")
    result = command("things", "add", "pills", *(tmp_path / f"{side}.png" for side in sides))
    assert "near.png: I see more than one barcode" in result.stderr
    assert Things(state).load(None)[0].barcodes == [barcode_mark(EAN)]


def test_bad_photos_and_names_are_named_and_good_photos_are_kept(command, samples, tmp_path):
    Image.new("RGB", (320, 240)).save(dark := tmp_path / "dark.png")
    assert "Nothing was taught" in command("things", "add", "cup", dark).stderr
    assert "a name needs" in command("things", "add", " \x01", samples / "cat.jpg").stderr
    name = "'); DROP TABLE marks; {0}"
    result = command("things", "add", name, dark, tmp_path / "gone.jpg", samples / "cat.jpg")
    assert (result.exit_code, "Too dark" in result.stderr, "gone.jpg" in result.stderr) == (1, 1, 1)
    assert command("things", "list").stdout == f"{name}: views 1, barcodes 0.\n"


def test_the_camera_is_used_with_spoken_guidance(command, album, tmp_path):
    Image.new("RGB", (320, 240)).save(album / "00.png")
    audio = write_tree(tmp_path / "audio")
    heard = command(
        "things", "add", "my keys", "--camera", album, "--audio", audio
    ).stdout.splitlines()
    assert heard[:3] == [phrases.hold_up("my keys"), phrases.POSES[0], phrases.FLAWS["dark"]]
    assert (heard[-1], len(heard)) == ("I have learnt your keys.", len(list(audio.iterdir())))


def test_after_the_model_changes_it_asks_once_and_loses_nothing(command, samples, cup, tmp_path):
    command("things", "add", "my cup", samples / "coffee.jpg")
    other = Bundle(shutil.copytree(DEFAULT_BUNDLE, tmp_path / "model"))
    other.manifest.looks["close"].provenance.encoder_changed = True
    other.manifest.write(other.folder)
    first, second = command("describe", "--model", other.folder, cup, cup).stdout.splitlines()
    assert first.endswith("Please teach me these again: your cup.")
    assert "Looks like" not in first and "teach" not in second
    assert "teach it again" in command("things", "list", "--model", other.folder).stdout
    assert described(command, cup)["thing"] == "my cup"


def test_a_running_device_learns_at_once_and_outlives_a_damaged_list(command, samples, cup, state):
    news = []
    eyes, shot = Eyes(None, state, news.append), Shot(cup)
    assert eyes.describe(shot, None).thing is None
    command("things", "add", "my cup", samples / "coffee.jpg")
    assert eyes.describe(shot, None).thing == Match("my cup", certain=False)
    (state / FILE_NAME).write_bytes(b"spoilt" * 99)
    answer = eyes.describe(shot, None)
    assert (bool(answer.seen.caption), answer.thing) == (True, None)
    assert news == [phrases.THINGS_BROKEN]
    assert "is damaged" in command("things", "add", "cup", cup).stderr


def test_when_two_things_could_be_it_none_is_named():
    view, near = np.array([1, 0], np.float32), np.array([0.999, 0.045], np.float32)
    one, two = (
        Thing("one", [view], [barcode_mark(EAN)]),
        Thing("two", [near], [barcode_mark(OTHER_EAN)]),
    )
    assert Recogniser([one]).match(view) == Match("one", certain=False)
    assert Recogniser([one, two]).match(view) is None
    assert Recogniser([one, two]).match(view, [OTHER_EAN]) == Match("two", certain=True)
    assert Recogniser([one, two]).match(view, [EAN, OTHER_EAN]) is None
    assert Recogniser([one]).match(view, [EAN, OTHER_EAN]) is None


def test_version_1_opens_whole(state):
    with closing(sqlite3.connect(write_tree(state) / FILE_NAME)) as database:
        database.executescript(Path(__file__).with_name("things_v1.sql").read_text())
    [thing] = Things(state).load("1 154 model")
    assert (thing.name, thing.appearances[0].tolist()) == ("My keys", [1, 0.5])
    assert Recogniser([thing]).owner(EAN) == "My keys"


def test_a_photo_is_not_taken_for_a_forgotten_name(command, samples, state, monkeypatch):
    monkeypatch.chdir(samples)
    result = command("things", "add", "coffee.jpg", "cat.jpg")
    assert (result.exit_code, "give the name first" in result.stderr) == (2, True)
    assert not state.exists()
