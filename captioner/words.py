"""Sentences to words, and the words that a decoder knows."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from pydantic import BaseModel

END, UNKNOWN = 0, 1  # END also opens a sentence
MARKS = ("<end>", "<unknown>")
LONGEST_SENTENCE = 16  # words
PEOPLE = frozenset("person people man men woman women child children boy girl baby kid".split())
ARTICLES = frozenset({"a", "an", "the"})
# Each of these opens a new detail: "a mug | on a desk | beside a laptop".
LINKS = frozenset(
    """about above across against along among and around as at behind below beneath beside between
    by down for from in inside into is are near next off on onto outside over past that through to
    toward towards under underneath up which while who with without""".split()
)
SMALL_WORDS = ARTICLES | LINKS | {"of", "or", "its", "his", "her", "their", "some", "very"}


def tokenize(sentence: str) -> list[str]:
    """Lower-case words without punctuation. An apostrophe inside a word stays."""
    text = unicodedata.normalize("NFKC", sentence).lower().replace("\u2019", "'")
    return re.findall(r"[^\W_]+(?:'[^\W_]+)*", text.replace(" 's", "'s"))


def singulars(word: str) -> set[str]:
    """The word, and each singular that it could be the plural of."""
    word = word.removesuffix("'s")
    return {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}


def noun_forms(words: Iterable[str]) -> set[str]:
    """The nouns that these words could name: singulars too, and any person for any other."""
    forms = {form for word in words for form in singulars(word)}
    return forms | PEOPLE if forms & PEOPLE else forms


def names_any(words: Iterable[str], nouns: Iterable[str]) -> bool:
    return not noun_forms(words).isdisjoint(nouns)


class Vocabulary(BaseModel):
    words: list[str]  # starts with MARKS
    nouns: list[str]  # what the decoder can pick as a photo's main thing
    styles: list[str]  # one for each training set; the first is the wearer's

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def noun_numbers(self) -> dict[str, int]:
        return {noun: number for number, noun in enumerate(self.nouns)}

    @cached_property
    def words_naming(self) -> dict[int, list[int]]:
        """For each noun's number, the numbers of the words that name it."""
        naming = defaultdict(list)
        for number, word in enumerate(self.words[len(MARKS) :], len(MARKS)):
            for noun in self.encode_nouns(noun_forms([word])):
                naming[noun].append(number)
        return naming

    def with_nouns(self, nouns: Iterable[str]) -> "Vocabulary":
        new = sorted(set(nouns) - set(self.nouns))
        return Vocabulary(words=self.words, nouns=[*self.nouns, *new], styles=self.styles)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self.numbers.get(word, UNKNOWN) for word in words]

    def encode_nouns(self, nouns: Iterable[str]) -> list[int]:
        return sorted(self.noun_numbers[noun] for noun in nouns if noun in self.noun_numbers)

    def decode(self, numbers: Iterable[int]) -> list[str]:
        return [self.words[number] for number in numbers]
