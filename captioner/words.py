"""Sentences to words, and words to the decoder's numbers."""

import re
from collections.abc import Iterable, Sequence

END, UNKNOWN = 0, 1
MARKS = ("<end>", "<unknown>")


def tokenize(sentence: str) -> list[str]:
    """Lower-case words without punctuation. An apostrophe inside a word stays."""
    return re.findall(r"[^\W_]+(?:'[^\W_]+)*", sentence.lower().replace(" 's", "'s"))


class Vocabulary:
    """The words that a decoder knows. It starts with `MARKS`; `END` also opens a sentence."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.numbers = {word: number for number, word in enumerate(words)}

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self.numbers.get(word, UNKNOWN) for word in words]

    def decode(self, numbers: Iterable[int]) -> list[str]:
        return [self.words[number] for number in numbers]
