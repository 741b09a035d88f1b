"""The part of a caption that is worth saying: the main thing, and details that the model trusts."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from captioner.claims import safe
from captioner.sighting import Sighting
from captioner.words import ARTICLES, LINKS, SMALL_WORDS, singulars

TRUSTED_CHANCE = 0.65  # the decoder's, for a word
TRUSTED_BELIEF = 0.15  # the main-noun head's

# Words that can be left out before a noun.
QUALIFIERS = frozenset(
    """black white red green blue yellow orange pink purple brown gray grey beige cream silver gold
    dark pale bright dim colorful colourful striped checked patterned clear wooden metal plastic
    glass stone brick leather steel paper cardboard tiled small large big tall long round old young
    little open empty full two three four five""".split()
)
# "A pile of apples" is one thing, while "a plate of beans" is a thing and a detail.
AMOUNTS = frozenset(
    """pile piles row rows stack stacks piece pieces slice slices group crowd couple pair bunch herd
    lot lots flock head set front top side edge corner middle end view body full out up""".split()
)
NOUNS_IN_ING = frozenset(
    """building ceiling clothing crossing dining living parking painting drawing railing ring string
    swing wing king thing evening morning frosting icing dressing packaging bedding opening landing
    washing shopping vending sewing cutting frying swimming rocking""".split()
)
# The model cannot read, so it could not tell shampoo from medicine, however sure it sounds.
PACKAGES = frozenset(
    "bottle can carton container jar pack package packet pouch tin tub tube".split()
)
CONTENTS = frozenset(
    """beer candy chip coffee cream drink food honey jam juice liquor medicine milk oil perfume pill
    sauce shampoo snack soap soda soup spice tea vinegar water wine yogurt""".split()
)
PLURALS = {"person": "people", "child": "children", "knife": "knives", "shelf": "shelves"}
# Many training photos were taken in shops or on plain sheets. The wearer knows where they are.
BACKDROPS = frozenset({"store", "surface", "background"})


class Word(NamedTuple):
    text: str
    chance: float
    belief: float

    @property
    def trusted(self) -> bool:
        small = self.text in SMALL_WORDS
        return small or self.chance >= TRUSTED_CHANCE or self.belief >= TRUSTED_BELIEF


def statement_of(sighting: Sighting) -> list[str]:
    """Up to the main thing, and then each further detail until one is in doubt or says it again."""
    beliefs = (sighting.nouns.behind([word]) for word in sighting.words)
    words = _until_contents(
        _paired(list(map(Word, sighting.words, sighting.word_chances, beliefs)))
    )
    clauses = list(_until_repeated(list(_clauses(_without_doubtful_qualifiers(words)))))
    if not clauses:
        return []
    weights = [round(max(word.belief for word in clause), 1) for clause in clauses]
    needed = weights.index(max(weights)) + 1
    kept = [*clauses[:needed], *takewhile(_worth_adding, clauses[needed:])]
    return safe([word.text for clause in kept for word in clause], sighting.words)


def _paired(words: list[Word]) -> list[Word]:
    """Once gender is left out, "a man and a woman" are two people, and not one said twice."""
    match [_spoken_as(word.text) or word.text for word in words[:5]]:
        case ["a", first, "and", "a", second] if first == second and first in PLURALS:
            return [
                words[0]._replace(text="two"),
                words[1]._replace(text=PLURALS[first]),
                *words[5:],
            ]
    return words


def _until_contents(words: list[Word]) -> list[Word]:
    """Both "a milk bottle" and "a bottle of milk" become "a bottle"."""
    for place, (word, following) in enumerate(pairwise(words)):
        if word.text in CONTENTS and following.text.removesuffix("s") in PACKAGES:
            package = following._replace(belief=max(word.belief, following.belief))
            return _until_contents([*words[:place], package, *words[place + 2 :]])
        if word.text.removesuffix("s") in PACKAGES and following.text == "of":
            belief = max(each.belief for each in words[place:])  # the package stands for it
            return [*words[:place], word._replace(belief=belief)]
    return words


def _without_doubtful_qualifiers(words: list[Word]) -> list[Word]:
    """A run such as "black and white" stays or goes as a whole."""
    kept, run = list[Word](), list[Word]()
    for word, following in zip(words, [*words[1:], None], strict=False):
        shade = word.text == "light" and following and following.text in QUALIFIERS
        if shade or word.text in QUALIFIERS or (word.text == "and" and run):
            run.append(word)
            continue
        before_a_noun = not (
            word.text in SMALL_WORDS or _is_verb(word) or (run and run[-1].text == "and")
        )
        said = {each.text for each in kept} - SMALL_WORDS
        if not before_a_noun or all(each.trusted and each.text not in said for each in run):
            kept += run
        kept.append(word)
        run = []
    return kept + run


def _clauses(words: list[Word]) -> Iterator[list[Word]]:
    """As in "a cat | sitting | on a chair | a desk"."""
    clause = list[Word]()
    for word, following in zip(words, [*words[1:], None], strict=False):
        if (
            clause
            and clause[-1].text not in SMALL_WORDS
            and _opens_a_clause(clause, word, following)
        ):
            yield clause
            clause = []
        clause.append(word)
    if clause:
        yield clause


def _opens_a_clause(clause: list[Word], word: Word, following: Word | None) -> bool:
    last = clause[-1]
    if word.text == "of":
        return last.text not in AMOUNTS
    if word.text == "and" and following:
        return not {last.text, following.text} <= QUALIFIERS
    if _is_verb(last) or (len(clause) == 1 and last.text.endswith("ing")):
        return False  # a verb needs its object
    takes_an_object = word.text.endswith("ing") and following and following.text in ARTICLES
    return bool(word.text in LINKS or word.text in ARTICLES or _is_verb(word) or takes_an_object)


def _is_verb(word: Word) -> bool:
    participle = word.text.endswith("ing") and word.text not in NOUNS_IN_ING
    return participle or word.text in ("laid", "topped", "parked", "covered", "filled", "seen")


def _until_repeated(clauses: list[list[Word]]) -> Iterator[list[Word]]:
    """The first clause only loses the repeated word, so that there is something to say."""
    said = set[str]()
    for clause in clauses:
        fresh = []
        for word in clause:
            heard = _ideas_in(word.text)
            if heard & said:
                if clause is not clauses[0]:
                    return
            else:
                fresh.append(word)
            said |= heard
        yield fresh


@cache
def _spoken_as(word: str) -> str:
    """Nothing, for a small word."""
    return " ".join(safe([word]))


def _ideas_in(word: str) -> set[str]:
    """Two words repeat each other if these overlap."""
    return {PLURALS.get(form, form) for form in singulars(_spoken_as(word))} - {""}


def _worth_adding(clause: list[Word]) -> bool:
    return all(word.trusted and word.text not in BACKDROPS for word in clause)
