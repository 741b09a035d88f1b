"""Takes out of a sentence what Earsight never says: gender, and claims that could hurt if wrong."""

import re
from collections.abc import Sequence

from captioner.words import SMALL_WORDS


def _any_of(patterns: str) -> str:
    return rf"\b(?:{'|'.join(patterns.split())})\b"


SMALL = _any_of(" ".join(sorted(SMALL_WORDS)))
NEUTRAL = {
    "": rf"(?:fe)?male(?=\s(?!{SMALL}|\w+ing\b))",
    "person": r"""man guy lady dude gal male female bride groom mother father mom dad wife husband
        grand(?:mother|father|ma|pa) sister brother (?:girl|boy)friend nun monk prince princess
        cow(?:boy|girl) waiter waitress actress ballerina (?!human|roman|german|otto|snow)\w+man""",
    "people": r"""men guys ladies dudes males females mothers fathers sisters brothers nuns monks
        cow(?:boy|girl)s waiters ballerinas (?!ramen|specimen|abdomen|snow)\w+men""",
    "child": "(?:school)?(?:boy|girl) son daughter",
    "children": "(?:school)?(?:boy|girl)s sons daughters",
    "their": rf"his hers her(?=\s(?!{SMALL}))",
    "them": "him her",
    "themselves": "himself herself",
    "someone": "he she",
}

WAY = _any_of(
    r"""(?:road|street|lane|path|sidewalk|pavement|track|trail|alley|corridor|hall|aisle)s? \w*ways?
    (?:crosswalk|crossing|intersection|junction|bridge|tunnel|platform|floor|lot)s? stair\w* steps
    traffic"""
)
ALL_CLEAR = _any_of(
    r"""empty clear safe safely deserted quiet free vacant unobstructed open(?!\s(?:door|gate))
    (?:no|without|nobody|nothing)\b.*"""
)
SIGNAL = _any_of(
    r"""signals? stoplights? traffic crosswalks? crossings? intersections?
    (?:red|green|yellow|amber|orange|stop|street|pedestrian|walk)(?:\s\w+)?\slights?
    lights?\s(?:\w+\s){0,2}(?:red|green|yellow|amber)"""
)
SIGNAL_STATE = _any_of(
    r"""red green yellow amber orange go don't white(?=\s(?:light|signal)) walk(?=\s(?:sign|light))
    (?:showing|shows|says|saying|turning|turned|displaying)\b.*"""
)
MONEY = _any_of("(?:banknote|note|bill|coin|dollar|euro|pound|rupee|cent)s? money cash currency")
AMOUNT = _any_of(
    r"""\w*\d\w* one two three four five six seven eight nine ten \w+teen twenty thirty forty fifty
    hundreds? thousands? worth (?:dollar|euro|pound|rupee|cent)(?=\s(?:bill|note|banknote|coin))"""
)
RULED_OUT = {WAY: ALL_CLEAR, SIGNAL: SIGNAL_STATE, MONEY: AMOUNT}  # a subject, and what to drop


def safe(words: Sequence[str], context: Sequence[str] = ()) -> list[str]:
    """`context` is the whole caption, when `words` are only a part of it."""
    text, caption = " ".join(words), " ".join([*words, *context])
    for subject, claim in RULED_OUT.items():
        if re.search(subject, caption):
            text = " ".join(re.sub(claim, "", text).split())
    for neutral, gendered in NEUTRAL.items():
        text = re.sub(_any_of(gendered), neutral, text)
    return mended(text.split())


def mended(words: Sequence[str]) -> list[str]:
    """Closes the gaps that dropped words leave: a stray "and", a loose end, "a" before a vowel."""
    text = re.sub(rf"(^|{SMALL} )(?:and )+", r"\1", " ".join(words))
    text = re.sub(rf"({SMALL})(?: \1\b)+", r"\1", text)
    text = re.sub(r"\ba (?=[aeio]|u(?!ni|s[aeu]|t[ei]|k|r))(?!one\b|eu)", "an ", text)
    text = re.sub(r"\ban (?![aeiou]|hour|(?:suv|rv|lcd|mp3|x)\b)", "a ", text)
    kept = text.split()
    while kept and kept[-1] in SMALL_WORDS:
        kept.pop()
    return kept
