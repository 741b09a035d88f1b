"""The lab's commands, on VGG16's real weights."""

import json
import shutil
import subprocess
import sys
import time
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from captioner.bundle import Bundle
from captioner.describer import Describer
from captioner.picture import read_picture
from pruning.cli import main


def lab(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")


@pytest.fixture(scope="module")
def run(shapes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab") / "run"
    assert lab("run", "--recipe", "smoke", "--data", shapes, "--out", folder).exit_code == 0
    return folder


def test_the_smoke_recipe_makes_a_pruned_bundle_that_has_learnt(run, shapes):
    glance = Bundle(run / "bundle").manifest.looks["glance"]
    assert glance.multiply_adds <= 3e8
    assert {each.ranking for each in glance.provenance.rounds} == {"overlap-oracle"}
    scores = json.loads(lab("evaluate", run, "--data", shapes, "--json").stdout)
    assert scores["photos"] == 12
    assert scores["named"] > 0.8


def test_a_model_without_calibration_only_ever_says_maybe(run, shapes):
    describer = Describer(run / "bundle")
    photos = (shapes / "val").glob("*.png")
    assert {describer.describe(read_picture(photo)).verdict for photo in photos} == {"maybe"}


def test_a_finished_run_is_left_as_it_is(run, shapes):
    def written():
        return {file: file.stat().st_mtime_ns for file in run.rglob("*")}

    before = written()
    assert lab("run", "--recipe", "smoke", "--data", shapes, "--out", run).exit_code == 0
    other = lab("run", "--recipe", "paper", "--data", shapes, "--out", run)
    again = lab("export", run, "--out", run / "bundle")
    assert (other.exit_code, again.exit_code) == (1, 1)
    assert "other settings" in other.stderr
    assert "already exists" in again.stderr
    assert written() == before


def test_a_run_can_be_pruned_another_way_and_exported(run, tmp_path):
    assert lab("prune", run, "--ranking", "single", "--out", tmp_path / "single").exit_code == 0
    assert lab("export", tmp_path / "single", "--out", tmp_path / "bundle").exit_code == 0
    rounds = Bundle(tmp_path / "bundle").manifest.looks["glance"].provenance.rounds
    assert {each.ranking for each in rounds} == {"single"}


def test_a_model_against_itself_keeps_every_word(run, shapes):
    scores = json.loads(lab("evaluate", run, "--data", shapes, "--against", run, "--json").stdout)
    assert scores["rouge_2_bands"] == {"0.91-1": 1, "0.71-0.9": 0, "0.51-0.7": 0, "0-0.5": 0}


def launch(*launcher, shapes, out):
    arguments = ["-m", "pruning", "run", "--recipe", "smoke", "--data", shapes, "--out", out]
    return subprocess.Popen([sys.executable, *launcher, *arguments])


def test_a_killed_run_resumes_to_the_same_model(run, shapes, tmp_path):
    with launch(shapes=shapes, out=tmp_path) as process:
        while process.poll() is None and not (tmp_path / "glance-round.safetensors").exists():
            time.sleep(0.02)
        process.kill()
    assert not (tmp_path / "glance.safetensors").exists()
    assert "has not finished" in lab("export", tmp_path, "--out", tmp_path / "early").stderr
    assert lab("run", "--recipe", "smoke", "--data", shapes, "--out", tmp_path).exit_code == 0
    assert (
        Bundle(tmp_path / "bundle").manifest.checksums == Bundle(run / "bundle").manifest.checksums
    )


def test_two_workers_make_a_bundle_that_has_learnt(shapes, tmp_path):
    torchrun = ["-m", "torch.distributed.run", "--master-addr", "127.0.0.1"]
    with launch(*torchrun, "--nproc-per-node", "2", shapes=shapes, out=tmp_path) as process:
        assert process.wait() == 0
    assert Bundle(tmp_path / "bundle").manifest.scores["shapes/val"]["named"] > 0.8


def test_changed_data_is_refused_rather_than_matched_with_old_features(run, shapes, tmp_path):
    photo = shapes / "train/0.png"
    hidden = photo.rename(tmp_path / "0.png")
    try:
        result = lab("export", run, "--out", tmp_path / "bundle")
    finally:
        hidden.rename(photo)
    assert "have changed since" in result.stderr


def test_data_counts_a_set(shapes):
    counts = json.loads(lab("data", "--json", shapes).stdout)
    assert counts == {
        "images": 60,
        "captions": 60,
        "splits": {"train": 48, "val": 12},
        "left_out": 0,
    }


def test_bad_data_is_one_line_and_claims_no_folder(tmp_path):
    result = lab("run", "--recipe", "smoke", "--data", tmp_path, "--out", tmp_path / "run")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert not (tmp_path / "run").exists()


def test_a_set_without_splits_is_scored_on_photos_that_the_model_has_not_learnt(
    run, shapes, tmp_path
):
    for name in ("shapes", "unmet"):
        shutil.copytree(shapes / "train", tmp_path / name)
    met, unmet = (
        json.loads(lab("evaluate", run, "--data", tmp_path / name, "--json").stdout)
        for name in ("shapes", "unmet")
    )
    assert (met["split"], unmet["split"], unmet["photos"]) == ("val", "all", 48)
    assert met["photos"] < 12


def test_the_report_is_one_page_in_which_every_picture_has_words(run, tmp_path):
    bench = {"model": "<script>$x", "latency_ms": 5, "charge_mah": 0.1, "charge_method": "adc"}
    bench["series"] = {"elapsed_s": [1, 2], "cumulative_mah": [0.1, 0.25]}
    (tmp_path / "bench.json").write_text(json.dumps(bench))
    out = tmp_path / "report.html"
    assert lab("report", run, "--bench", tmp_path / "bench.json", "--out", out).exit_code == 0
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: tags.append((name, dict(attributes)))
    parser.feed(page := out.read_text())
    images = [attributes for name, attributes in tags if name == "img"]
    assert all(each["src"].startswith("data:") and each["alt"] for each in images)
    assert not {"script", "link"} & {name for name, _ in tags}
    plots = [each["alt"] for each in images if "svg" in each["src"][:20]]
    assert len(plots) == 8
    assert plots[-1] == "Cumulative mAh against Images. <script>$x: 0.1 at 1 to 0.25 at 2."
    assert "ROUGE-L recall" in page and "Most attention" in page


def test_the_report_names_what_it_cannot_use(run, tmp_path):
    (tmp_path / "bench.json").write_text("Median: 5 ms")
    assert "is not a run" in lab("report", run, tmp_path).stderr
    assert "earsight bench --json" in lab("report", run, "--bench", tmp_path / "bench.json").stderr
