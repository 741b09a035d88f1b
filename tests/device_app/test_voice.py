import signal

import pytest

from device_app.errors import UnknownVoiceError, VoiceError
from device_app.hardware.voice import MOST_CHARACTERS
from device_app.sound import duration_s


def test_a_thousand_sentences_in_a_row_are_each_whole(voice):
    voice.rate_wpm, voice.deadline_s = 400, 60
    sentences = ["Dark.", "A cat on a red mat."]
    expected = [len(voice.say(sentence)) for sentence in sentences]
    first_process = voice.process
    assert expected[1] > 2 * expected[0]
    for count in range(1000):
        assert len(voice.say(sentences[count % 2])) == pytest.approx(expected[count % 2], rel=0.25)
    assert voice.process is first_process


@pytest.mark.parametrize("mishap", [signal.SIGSTOP, signal.SIGKILL])
def test_a_stuck_or_dead_synthesiser_is_replaced_and_the_sentence_still_comes(voice, mishap):
    voice.deadline_s, broken = 0.2, voice.process
    expected = len(voice.say("A kitchen."))
    broken.send_signal(mishap)
    assert len(voice.say("A kitchen.")) == pytest.approx(expected, rel=0.1)
    assert broken.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    "text", ['a <break time="20s"/> b', "a \x0180S\x01999P b c d e", "a\0 b c d e"]
)
def test_markup_and_control_codes_are_read_as_text(voice, text):
    plain = "".join(letter if letter.isalnum() else " " for letter in text)
    assert 0.7 < len(voice.say(text)) / len(voice.say(plain)) < 2
    assert len(voice.say("a b")) < len(voice.say("a b c d e"))


def test_phoneme_brackets_are_read_as_text(voice):
    assert len(voice.say("[[bcdfg]]")) > 0.8 * len(voice.say("bcdfg"))


def test_the_rate_changes_the_length_and_long_text_is_cut(voice):
    slow_s = duration_s(voice.say("A kitchen with a stove."))
    voice.rate_wpm = 350
    assert duration_s(voice.say("A kitchen with a stove.")) < 0.7 * slow_s
    most = len(voice.say("word " * (MOST_CHARACTERS // 5)))
    assert len(voice.say("word " * 100_000)) == pytest.approx(most, rel=0.05)


def test_speech_ends_with_its_last_word(voice):
    assert voice.say("A kitchen.")[-2205:].any()


def test_each_english_accent_is_found_by_its_language_name(voice):
    for voice.name in ("en-gb", "en-GB+f3", "en-gb-scotland", "en-gb-x-rp", "en-029"):
        assert duration_s(voice.say("A kitchen with a stove.")) > 0.5


def test_silence_and_an_unknown_voice_are_errors(voice):
    with pytest.raises(VoiceError, match="no sound"):
        voice.say(" ")
    voice.name = "klingon-9"
    with pytest.raises(UnknownVoiceError, match="klingon-9"):
        voice.say("Hello.")
