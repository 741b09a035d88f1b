import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device_app.errors import SettingsError
from device_app.settings import Settings, load_settings

SHIPPED = Path(__file__).parents[2] / "systemd/settings.toml"
VERSION_1 = """\
version = 1

[speech]
rate_wpm = 260  # fast

[button]
hold_s = 1

[keys]
key_volumeup = "louder"
KEY_ENTER = "ignore"
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    file = tmp_path_factory.mktemp("settings") / "settings.toml"

    def load(text, encoding="utf-8"):
        file.write_bytes(text.encode(encoding))
        return load_settings(file)

    return load


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_version_1_file_opens_however_it_was_saved(load, encoding, newline):
    chosen = load(VERSION_1.replace("\n", newline), encoding)
    assert (chosen.speech.rate_wpm, chosen.button.hold_s, chosen.button.gap_s) == (260, 1, 0.4)
    assert chosen.roles == {"KEY_CAMERA": "button", "KEY_VOLUMEUP": "louder"}


def test_the_shipped_file_shows_every_default(load):
    text = re.sub(r"^# (?=\w+ = )", "", SHIPPED.read_text(), flags=re.MULTILINE)
    shown = load(text)
    assert shown.roles == Settings().roles
    defaults = Settings().model_dump(exclude_none=True)  # TOML has no null
    assert shown.model_dump(exclude_unset=True) | {"keys": {}} == defaults


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[speech]\n\nrate_wpm = 9000", r"line 3: speech\.rate_wpm: .* 450"),
        ("[speech]\nvolume_percent = 0", r"line 2: speech\.volume_percent: .* 10"),
        ("[speech]\nvolume_percent = true", r"line 2: speech\.volume_percent: .* integer"),
        ("[speech]\nRate_WPM = 200", r"line 2: speech\.Rate_WPM: .* did you mean speech\.rate_wpm"),
        ("# mine\n[Speech]\nvoice = 'en'", r"line 2: Speech: .* did you mean speech\?"),
        ("rate_wpm = 200", r"line 1: rate_wpm: .* did you mean speech\.rate_wpm"),
        ("[speech]\nvoice = en-gb", r"line 2: 'voice = en-gb': not valid TOML"),
        ("[button]\ngap_s = 0,5\n", r"line 2: 'gap_s = 0,5': not valid TOML"),
        ("[button]\ngap_s = nan", r"line 2: button\.gap_s"),
        (
            "[speech]\ndevice = 'auto'\n[button]\ndevice = 'mouse'",
            r"line 4: button\.device: 'mouse'",
        ),
        ("[battery]\nwarn_at_percent = [\n20,\n\n200]", r"line 2: battery\.warn_at_percent"),
        ("\ncamera = {stream = 'yes'}", r"line 2: camera\.stream: .*'always'"),
        ("[keys]\nKEY_NOPE = 'read'", r"line 2: keys\.KEY_NOPE: Linux has no key"),
        ("[keys]\nKEY_A = 'dance'", r"line 2: keys\.KEY_A: .*'describe'"),
        ("future = 1\nversion = 2", r"line 2: version: .* newer Earsight"),
        ("#" * 20_000, "larger than 16 KB"),
        ("a = " + "[" * 5000, "too deep"),
    ],
    ids=range(17),
)
def test_a_mistake_names_its_key_and_line(load, text, message):
    with pytest.raises(SettingsError, match=message):
        load(text)


def test_a_file_that_is_not_utf_8_or_not_there_is_named_as_such(load, tmp_path):
    with pytest.raises(SettingsError, match="save it as UTF-8"):
        load(VERSION_1, "utf-16")
    with pytest.raises(SettingsError, match="No such file"):
        load_settings(tmp_path / "missing.toml")
    assert load_settings(None) == Settings()


@settings(derandomize=True, deadline=None)
@given(
    st.integers(0, len(VERSION_1)), st.integers(0, 5), st.text("[]{}=.,'\"#\n\0 a1é", max_size=5)
)
def test_any_slip_gives_settings_or_one_line_that_points_into_the_file(load, place, cut, slip):
    text = VERSION_1[:place] + slip + VERSION_1[place + cut :]
    try:
        assert isinstance(load(text), Settings)
    except SettingsError as error:
        assert str(error).isprintable()
        assert 1 <= error.line <= text.count("\n") + 1
