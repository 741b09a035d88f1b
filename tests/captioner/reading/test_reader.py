"""The real OCR models and zxing, on drawn pages."""

import cv2
import numpy as np
import pytest

from captioner.errors import StoppedError
from captioner.graph import Stop
from captioner.picture import read_picture
from captioner.reading.codes import Code, clear_codes, faint_codes
from captioner.reading.ocr import Ocr
from captioner.reading.page import Page
from captioner.reading.reader import Overrun, Reader
from captioner.reading.trust import GAP, Line

LEFT = ["Rinse the rice", "and boil it for", "twenty minutes"]
RIGHT = ["Store in a cool", "and dry place", "away from light"]
MOST = (2592, 1944)  # pixels


@pytest.fixture(scope="module")
def reader():
    return Reader()


def lines(reader, picture):
    return [each.text for each in reader.read(picture) if isinstance(each, Line)]


def column(x, texts, top=200, size=34):
    return {(x, top + row * size * 3 // 2, size): text for row, text in enumerate(texts)}


@pytest.mark.parametrize("quarter_turns", range(4))
def test_columns_come_in_order_whichever_way_up(reader, sheet, quarter_turns):
    page = sheet({(150, 70, 64): "Cooking with rice"} | column(60, LEFT) | column(450, RIGHT))
    turned = np.ascontiguousarray(np.rot90(page, quarter_turns))
    assert lines(reader, turned) == ["Cooking with rice", *LEFT, *RIGHT]


@pytest.mark.parametrize(
    ("text", "quarter_turns"),
    [(text, 2) for text in ("ONION", "SOON", "SIX")]
    + [(text, 0) for text in "ON NO 18 17 7 6".split()],
)
def test_text_that_reads_both_ways_up_is_taken_as_english_or_upright(
    reader, sheet, text, quarter_turns
):
    page = np.rot90(sheet({(200, 200, 90): text}), quarter_turns)
    assert lines(reader, np.ascontiguousarray(page)) == [text]


def test_the_first_line_comes_before_the_whole_picture_is_searched(reader, sheet, monkeypatch):
    shown, find = [], Ocr.find
    monkeypatch.setattr(Ocr, "find", lambda *given: shown.append(given[2]) or find(*given))
    reading = reader.read(sheet({(150, 70, 64): "Cooking with rice"} | column(60, LEFT)))
    assert next(reading).text == "Cooking with rice"
    before = sum(shown)
    assert [line.text for line in reading] == LEFT
    assert before < sum(shown) / 2


@pytest.mark.parametrize("quarter_turns", range(4))
def test_small_print_above_a_heading_still_comes_first(reader, sheet, quarter_turns):
    texts = {(500, 200, 22): "Not for children", (300, 400, 130): "Cough syrup"}
    page = np.rot90(
        sheet(texts | column(500, RIGHT, top=700, size=22), (1600, 1200)), quarter_turns
    )
    assert lines(reader, np.ascontiguousarray(page)) == [*texts.values(), *RIGHT]


@pytest.mark.parametrize("size", [22, 30])
def test_widely_spaced_columns_are_not_mixed(reader, sheet, size):
    places = [
        (80 + 10 * size * side, 200 + 2 * size * row, size) for side in (0, 1) for row in range(3)
    ]
    page = sheet(dict(zip(places, LEFT + RIGHT, strict=True)), (1600, 1200))
    assert lines(reader, cv2.GaussianBlur(page, (0, 0), 1)) == LEFT + RIGHT


@pytest.mark.parametrize("seed", range(4))
def test_a_very_long_line_loses_and_repeats_nothing(reader, sheet, seed):
    words = np.random.default_rng(seed).choice("take a 2 of 100 tablets at noon or".split(), 75)
    page = sheet({(40, 130, 28): " ".join(words)}, (4000, 300))
    assert " ".join(lines(reader, page)) == " ".join(words)


def test_a_long_list_without_spaces_is_not_cut_inside_a_word(reader, sheet):
    words = "wheat sugar barley oats hazelnuts peanuts sesame milk".split() * 3
    (line,) = lines(reader, sheet({(30, 130, 28): ",".join(words)}, (2400, 300)))
    assert line.replace(",", " ").split() == words


@pytest.mark.parametrize("text", ["MON 9", "NO 68", "90"])
def test_a_number_that_may_be_upside_down_is_right_or_doubtful(reader, sheet, text):
    (line,) = reader.read(np.ascontiguousarray(np.rot90(sheet({(200, 200, 90): text}), 2)))
    assert line.text == text or line.doubtful


def test_a_page_of_small_print_is_searched_in_bands_without_a_seam(sheet):
    texts = [" and ".join(LEFT + RIGHT)] * 24
    boxes = Ocr().find(sheet(column(30, texts, top=30, size=22), (1300, 860)), 1300 * 860)
    assert np.diff(sorted(box.y for box in boxes)) == pytest.approx([33] * 23, abs=3)


def test_a_table_is_read_along_its_rows(reader, sheet):
    people, doses = ["Adults", "Children"], ["2 tablets a day", "1 tablet a day"]
    page = sheet(column(60, people) | column(400, doses))
    assert lines(reader, page) == ["Adults", "2 tablets a day", "Children", "1 tablet a day"]


def test_most_rows_decide_between_a_table_and_prose(reader, sheet):
    people, doses = (
        ["Adults", "Children", "Babies"],
        ["take 2 tablets", "take 1 tablet", "do not use"],
    )
    table = sheet(column(60, people) | column(400, doses))
    assert lines(reader, table) == [cell for row in zip(people, doses, strict=True) for cell in row]
    right = ["Adults may take", "2 tablets with", "a glass of water"]
    assert lines(reader, sheet(column(60, LEFT) | column(450, right))) == [*LEFT, *right]


def test_a_line_that_cannot_be_read_leaves_a_gap(reader, sheet, monkeypatch):
    page, line = (
        sheet(column(60, ["Warning to all", "Do not ever", "take with alcohol"])),
        Page.line,
    )
    monkeypatch.setattr(
        Page, "line", lambda self, box: None if 250 < box.y < 290 else line(self, box)
    )
    assert lines(reader, page) == ["Warning to all", GAP, "take with alcohol"]


@pytest.mark.parametrize("texts", [["NO", "PEANUTS"], ["Take every", "12", "hours"]])
def test_a_headline_keeps_its_short_lines(reader, sheet, texts):
    headline = reader.headline(sheet(column(150, texts, top=100, size=80)))
    assert ([line.text for line in headline.lines], headline.whole) == (texts, True)


def test_a_headline_knows_when_it_is_only_a_part(reader, sheet):
    passage = ["Do not give this to a child or baby", "Take two tablets daily"]
    assert not reader.headline(sheet(column(40, passage, size=40))).whole
    assert not reader.headline(sheet({(-190, 200, 60): "Do not take with food"})).whole


@pytest.mark.parametrize(("size", "quarter_turns"), [(15, 0), (17, 1), (20, 0), (24, 0)])
def test_small_print_is_read_at_full_resolution(reader, sheet, size, quarter_turns):
    texts = [f"{left} then {right.lower()}" for left in LEFT for right in RIGHT]
    page = np.rot90(sheet(column(700, texts, top=800, size=size), MOST), quarter_turns)
    assert lines(reader, np.ascontiguousarray(page)) == texts


@pytest.mark.parametrize(("size", "count"), [(23, 2), (19, 18)])
def test_small_lines_that_run_together_are_told_apart(reader, sheet, size, count):
    texts = [f"{LEFT[row % 3]} then {RIGHT[row // 3 % 3].lower()}" for row in range(count)]
    page = sheet({(750, 900 + row * size * 4 // 3, size): t for row, t in enumerate(texts)}, MOST)
    assert lines(reader, cv2.GaussianBlur(page, (0, 0), 0.7)) == texts


@pytest.mark.parametrize(("turns", "edge"), list(enumerate(["right", "top", "left", "bottom"])))
def test_text_that_runs_off_tells_where_and_its_number_is_doubtful(reader, sheet, turns, edge):
    page = np.rot90(sheet({(385, 200, 60): "Dose per day 250"}), turns)
    line, overrun = reader.read(np.ascontiguousarray(page))
    assert (line.words[:3], line.doubtful) == (("Dose", "per", "day"), {3})
    assert overrun == Overrun(frozenset({edge}))


@pytest.mark.parametrize("shape", [(1, 1), (3, 4000), (4000, 3), (300, 400)])
def test_noise_of_any_shape_holds_nothing(reader, shape):
    noise = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    assert [*reader.read(noise), reader.headline(noise)] == [None]


@pytest.mark.parametrize("name", ["cat.jpg", "coffee.jpg"])
def test_a_scene_has_no_stray_number(reader, samples, name):
    assert lines(reader, read_picture(samples / name, None)) == []


@pytest.mark.parametrize("place", [(330, 200, 160), (250, 0, 500)])
def test_a_clear_figure_alone_is_read(reader, sheet, place):
    assert lines(reader, sheet({place: "4"})) == ["4"]


def test_a_scene_has_no_headline(reader, samples):
    assert reader.headline(read_picture(samples / "cat.jpg")) is None


def test_a_stop_ends_the_work(reader, sheet):
    reading = reader.read(sheet(column(60, LEFT)), stop := Stop())
    assert next(reading).text == LEFT[0]
    stop.set()
    with pytest.raises(StoppedError):
        list(reading)


@pytest.mark.parametrize(
    ("form", "text", "kind"),
    [
        ("EAN13", "4006381333931", "bars"),
        ("UPCA", "036000291452", "bars"),
        ("EAN8", "96385074", "bars"),
        ("Code128", "LOT-42", "bars"),
        ("QRCode", "https://example.test/é", "square"),
        ("DataMatrix", "batch 7", "square"),
    ],
)
def test_codes_are_given_as_they_are_printed(sheet, form, text, kind):
    assert clear_codes(sheet({(200, 200, form): text})) == [Code(text, kind)]


def test_a_slanted_barcode_is_straightened(sheet):
    turn = cv2.getRotationMatrix2D((400, 300), 40, 0.8)
    page = cv2.warpAffine(sheet({(230, 220, "EAN13"): "4006381333931"}), turn, (800, 600))
    assert clear_codes(page) == []
    assert faint_codes(page, "") == [Code("4006381333931", "bars")]
