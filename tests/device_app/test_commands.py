"""The commands as a user runs them, with the real model and the real voice."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PIL import Image

from captioner.bundle import DEFAULT_BUNDLE
from captioner.describer import Describer
from device_app import phrases
from device_app.cli import main
from device_app.eyes import Eyes
from device_app.journal import Journal
from device_app.sound import duration_s, from_wav
from device_app.warm_up import WarmUp

from .fakes import add_battery, scene, wait_until, write_tree

EAN = "4006381333931"


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def speech_s(wav):
    sound = from_wav(wav.read_bytes())
    assert sound.max() > 5000
    return duration_s(sound)


@pytest.fixture
def run_options(album, sysfs, tmp_path):
    audio, state = write_tree(tmp_path / "audio"), tmp_path / "state"
    stand_ins = ["--camera", album, "--button", "keyboard", "--audio", audio, "--sysfs", sysfs]
    return ["run", *stand_ins, "--state", state]


@pytest.fixture
def damaged_model(tmp_path):
    folder = shutil.copytree(DEFAULT_BUNDLE, tmp_path / "model")
    next(folder.rglob("*.onnx")).write_bytes(b"cut off")
    return folder


def test_describe_gives_the_contract_and_audible_speech(album, tmp_path):
    Image.new("RGB", (320, 240)).save(album / "dark.png")
    wav = tmp_path / "out.wav"
    result = invoke("describe", "--json", "--wav", wav, album / "0.png", album / "dark.png")
    seen, dark = objects(result.stdout)
    assert list(seen) == [
        "file",
        "caption",
        "verdict",
        "confidence",
        "look",
        "spoken",
        "thing",
        "latency_ms",
        "whole_ms",
    ]
    assert seen["caption"].islower()
    assert (dark["verdict"], dark["caption"]) == ("unusable", None)
    assert dark["spoken"] in phrases.FLAWS.values()
    assert (result.exit_code, speech_s(wav) > 2) == (0, True)


def test_read_gives_the_contract_and_does_the_rest_after_a_bad_photo(sheet, tmp_path):
    marks = {(60, 60, 50): "Take 2 tablets", (60, 140, 50): "with water", (200, 300, "EAN13"): EAN}
    Image.fromarray(sheet(marks)).save(photo := tmp_path / "label.jpg")
    Image.new("RGB", (320, 240)).save(dark := tmp_path / "dark.png")
    result = invoke("read", "--json", "--wav", tmp_path / "a.wav", tmp_path / "gone", photo, dark)
    bad, label, nothing = objects(result.stdout)
    assert (result.exit_code, list(bad)) == (1, ["file", "error"])
    assert (label["text"], label["codes"]) == ("Take 2 tablets\nwith water", [EAN])
    assert label["spoken"] == "Take 2 tablets with water Barcode: 4 0 0, 6 3 8, 1 3 3, 3 9 3, 1."
    assert 0 < label["first_words_ms"] < label["latency_ms"]
    assert nothing["spoken"] == "I see no text. Too dark. Turn on a light."
    assert speech_s(tmp_path / "a.wav") > 8


def test_a_description_goes_on_with_the_large_words_unless_it_is_quick(sheet, tmp_path):
    marks = {(90, 150, 110): "CRUSHED", (90, 290, 100): "Tomatoes", (90, 500, 11): "keep cool"}
    Image.fromarray(sheet(marks)).save(photo := tmp_path / "tin.png")
    quick, whole = (invoke("describe", *more, photo).stdout.strip() for more in (["--quick"], []))
    assert whole == f"{quick} It says: crushed, Tomatoes."


def test_a_read_is_one_message_and_stays_out_of_the_journal(earsight, run_options, sheet, tmp_path):
    marks = {(60, 60 + 80 * row, 40): f"<speak> secret line {row}" for row in range(5)}
    Image.fromarray(sheet(marks)).save(tmp_path / "album/0.png")
    heard = earsight(*run_options, typed="r\n").stdout.splitlines()
    assert [line.count("secret line") for line in heard] == [0, 5]
    assert [speech_s(wav) > 6 for wav in sorted((tmp_path / "audio").iterdir())] == [False, True]
    assert b"secret" not in Journal(tmp_path / "state").file.read_bytes()


def test_each_bad_photo_gets_one_line_and_the_rest_are_done(album):
    odd = album / os.fsdecode(b"-caf\xe9 \n[[x]].JPG")
    Image.fromarray(scene(0)).save(odd, "JPEG")
    write_tree(album, **{"text.jpg": "words"})
    (album / "empty.jpg").touch()
    (album / "cut.jpg").write_bytes(odd.read_bytes()[:2000])
    photos = [album / name for name in ("empty.jpg", "text.jpg", "cut.jpg", "missing.jpg", ".")]
    result = invoke("describe", *photos, "/dev/video99", odd)
    causes = ["is empty", "not a JPEG", "cut off", "no such file", "directory", "no camera"]
    for cause, line in zip(causes, result.stderr.splitlines(), strict=True):
        assert cause in line
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 1)
    bad, good = objects(invoke("describe", "--json", photos[0], odd).stdout)
    assert bad == {"file": str(photos[0]), "error": "the file is empty"}
    assert good["file"] == str(odd)


def test_a_damaged_model_or_unknown_style_is_one_line(album, damaged_model):
    for options, cause in [(["--model", damaged_model], "damaged"), (["--style", "ode"], "ode")]:
        result = invoke("describe", *options, album / "0.png")
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert cause in result.stderr


def test_with_no_sound_card_speech_goes_to_a_file_and_it_says_so(album, tmp_path, monkeypatch):
    monkeypatch.setenv("ALSA_CONFIG_PATH", os.devnull)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = invoke("describe", "--speak", album / "0.png")
    [wav] = tmp_path.glob("*.wav")
    assert f"No sound card works here, so the speech is in {wav}" in result.stderr
    assert (result.exit_code, speech_s(wav) > 0.5) == (0, True)


def test_piped_lines_are_spoken_in_turn_and_logged(earsight, run_options, sysfs, tmp_path):
    add_battery(sysfs, capacity=80, current_now=500_000)
    result = earsight(*run_options, typed="\n\n\nA\r\nr\nwhat\ns")
    heard = result.stdout.splitlines()
    assert (result.returncode, len(heard), heard[0]) == (0, 7, phrases.READY)
    assert heard[4:6] == [heard[3], phrases.NO_TEXT]
    assert heard[6].startswith("Battery 80 percent.")
    assert "'what' is not a gesture" in result.stderr
    assert [speech_s(wav) > 0.5 for wav in (tmp_path / "audio").iterdir()] == [True] * 7
    rows = objects(invoke("log", "--json", "--state", tmp_path / "state").stdout)
    assert [row["action"] for row in rows] == ["describe"] * 3 + ["again", "read", "status"]
    assert all(row["verdict"] and row["caption_ms"] for row in rows[:3])
    assert all(row["latency_ms"] > 0 and row["charge_mah"] > 0 for row in rows)


def test_broken_settings_and_a_broken_model_are_announced_and_it_carries_on(
    earsight, run_options, damaged_model, tmp_path
):
    write_tree(tmp_path, **{"bad.toml": "[speech]\nrate_wpm = 5"})
    options = ["--config", tmp_path / "bad.toml", "--model", damaged_model]
    result = earsight(*run_options, *options, typed="\ns\n")
    *heard, status = result.stdout.splitlines()
    assert heard == [phrases.settings_broken(2), phrases.MODEL_BROKEN, phrases.MODEL_BROKEN]
    assert (result.returncode, status[:7]) == (1, "Battery")
    assert "line 2: speech.rate_wpm" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("step", ["__init__", "warm_up"])
def test_any_failure_to_load_the_model_is_announced(step, monkeypatch, tmp_path, caplog):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(Describer, step, fail)
    news = []
    WarmUp(Eyes(None, tmp_path), news.append).run()
    assert "MemoryError" in caplog.text
    assert [notice.words for notice in news] == [phrases.MODEL_BROKEN]


@pytest.mark.parametrize("option", ["--camera", "--button", "--audio"])
def test_a_mistyped_stand_in_is_refused(option, tmp_path):
    result = invoke("run", option, tmp_path / "missing")
    assert (result.exit_code, option in result.stderr) == (2, True)


def test_it_reports_ready_to_systemd_and_stops_cleanly(run_options, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path}")
        systemd.settimeout(120)
        with subprocess.Popen(
            [sys.executable, "-m", "device_app", *map(str, run_options)],
            stdin=subprocess.PIPE,
            env=os.environ | {"NOTIFY_SOCKET": f"@{tmp_path}"},
        ) as daemon:
            assert systemd.recv(64) == b"READY=1"
            os.write(daemon.stdin.fileno(), b"\n")
            wait_until(Journal(tmp_path / "state").rows)
            daemon.send_signal(signal.SIGTERM)
            assert daemon.wait(60) == 0


def test_the_device_opens_no_network_socket_and_loads_no_torch(earsight, run_options, tmp_path):
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "socket,openat", "-o", tmp_path / "trace"]
    environment = {name: value for name, value in os.environ.items() if name[:4] != "ORT_"}
    result = earsight(*run_options, typed="\nr\n", under=strace, env=environment)
    assert result.returncode == 0, result.stderr
    trace = (tmp_path / "trace").read_text()
    assert "libespeak-ng" in trace and "onnxruntime" in trace  # the trace saw both processes
    assert set(re.findall(r"socket\((\w+)", trace)) <= {"AF_UNIX"}
    # Telemetry uploads late, but opens its store at once.
    assert "/.onnxruntime" not in trace
    assert "/torch/" not in trace


def test_bench_gives_an_object_for_each_model(album, sysfs):
    add_battery(sysfs, current_now=-900_000, charge_full=3_000_000)
    models = ["--model", DEFAULT_BUNDLE] * 2
    photos = [*album.iterdir(), album / "missing.jpg"]
    result = invoke("bench", "--json", *models, "--sysfs", sysfs, "--seconds", 0.1, *photos)
    assert (result.exit_code, "missing.jpg" in result.stderr) == (1, True)
    first, second = objects(result.stdout)
    assert first["model"] == second["model"] == str(DEFAULT_BUNDLE)
    assert (first["charge_method"], first["long_enough"]) == ("lagging_gauge_current", False)
    series = first["series"]
    assert first["images"] == len(series["latency_ms"]) == len(series["cumulative_mah"]) >= 3
    assert series["cumulative_mah"][-1] == pytest.approx(series["elapsed_s"][-1] / 4, rel=0.01)
    assert first["charge_mah"] == pytest.approx(first["seconds"] / 4 / first["images"], rel=0.06)
    assert first["busy_hours_a_charge"] == pytest.approx(3000 / 900)


def test_bench_with_no_battery_says_unknown_and_will_not_calibrate(album, sysfs, tmp_path):
    options = ["--sysfs", sysfs, "--seconds", 0, "--calibrate", "--state", tmp_path]
    Image.new("RGB", (320, 240)).save(album / "dark.png")
    result = invoke("bench", *options, album / "0.png", album / "dark.png")
    assert re.search(r"^Unusable, so no model ran: +1$", result.stdout, re.MULTILINE)
    assert re.search(r"^Whole draw, mAh an image: +unknown$", result.stdout, re.MULTILINE)
    assert (result.exit_code, "cannot calibrate" in result.stderr) == (1, True)


def test_doctor_passes_working_parts(album, sysfs, tmp_path):
    text = f"speech.device = 'null'\ncamera.device = '{album}'\nbutton.device = 'keyboard'"
    config = write_tree(tmp_path, **{"good.toml": text}) / "good.toml"
    result = invoke("doctor", "--config", config, "--sysfs", sysfs, "--state", tmp_path / "new")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "No problems.")


def test_doctor_names_each_broken_part_and_its_cure(damaged_model, sysfs, tmp_path):
    text = """
    speech = {device = 'hw:NoSuchCard', voice = 'klingon-9'}
    camera.device = '/dev/video99'
    button.device = '/dev/input/event999'
    """
    config = write_tree(tmp_path, **{"bad.toml": text}) / "bad.toml"
    options = ["--model", damaged_model, "--sysfs", sysfs, "--state", config]
    result = invoke("doctor", "--config", config, *options)
    problems = dict(re.findall(r"^(\w+): problem\. (.*)", result.stdout, re.MULTILINE))
    cures = {
        "Model": "Install",
        "Voice": "--voices",
        "Sound": "earphones",
        "Camera": "cable",
        "Button": "wake",
        "Journal": "--state",
    }
    assert (result.exit_code, list(problems)) == (1, list(cures))
    assert all(cure in problems[part] for part, cure in cures.items())
