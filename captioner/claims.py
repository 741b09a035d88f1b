"""Takes out of a sentence what Earsight never says: gender, and claims that could hurt if wrong."""

import re
from collections.abc import Sequence

from captioner.words import SMALL_WORDS


def _any_of(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


NEUTRAL = {
    "person": """man woman guy lady gentleman dude gal bride groom mother father mom dad wife husband
        grandmother grandfather grandma grandpa sister brother girlfriend boyfriend nun monk king
        queen princess prince cowboy cowgirl waiter waitress actress ballerina
        (?!human|roman|german|ottoman|snowman|talisman)\\w+man""",
    "people": """men women guys ladies gentlemen dudes males females mothers fathers sisters brothers
        nuns monks cowboys cowgirls waiters ballerinas (?!ramen|specimen|abdomen|snowmen)\\w+men""",
    "child": "boy girl son daughter schoolboy schoolgirl",
    "children": "boys girls sons daughters schoolboys schoolgirls",
    "their": "his hers her(?=\\s(?!" + _any_of(" ".join(sorted(SMALL_WORDS))) + "))",
    "them": "him her",
    "themselves": "himself herself",
    "someone": "he she",
}
WAY = _any_of(
    """(?:road|street|lane|path|sidewalk|pavement|track|trail|alley|corridor|hall|aisle|platform)s?
    \\w*ways? crosswalks? crossings? intersections? junctions? bridges? tunnels? stair\\w* steps
    floors? lots? traffic"""
)
ALL_CLEAR = _any_of(
    "empty clear safe safely deserted quiet free vacant unobstructed open(?!\\s(?:door|gate|window))"
)
NONE_THERE = _any_of("no without nobody nothing") + ".*"
SIGNAL = _any_of(
    """signals? stoplights? traffic crosswalks? crossings? intersections?
    (?:red|green|yellow|amber|orange|stop|street|pedestrian|walk)(?:\\s\\w+)?\\s(?:light|lamp)s?
    lights?\\s(?:\\w+\\s){0,2}(?:red|green|yellow|amber)"""
)
SIGNAL_STATE = _any_of(
    "red green yellow amber orange white go don't dont walk(?=\\s(?:sign|light))"
)
SIGNAL_SHOWS = _any_of("showing shows says saying turning turned displaying") + ".*"
MONEY = _any_of(
    "banknotes? notes? bills? money cash currency coins? (?:dollar|euro|pound|rupee|cent)s? yen yuan"
)
AMOUNT = _any_of(
    """\\w*\\d\\w* one two three four five six seven eight nine ten \\w+teen twenty thirty forty fifty
    hundreds? thousands? million worth (?:dollar|euro|pound|rupee|cent)(?=\\s(?:bill|note|banknote|coin))"""
)


def safe(words: Sequence[str]) -> list[str]:
    text = " ".join(words)
    text = re.sub(
        r"\b(?:fe)?male\b(?= (?!" + _any_of(" ".join(sorted(SMALL_WORDS))) + r"|\w+ing\b))",
        "",
        text,
    )
    text = re.sub(r"\b(?:fe)?male\b", "person", text)
    for neutral, gendered in NEUTRAL.items():
        text = re.sub(_any_of(gendered), neutral, text)
    text = re.sub(r"\ba person and (?:a )?person\b", "two people", text)
    text = re.sub(r"\ba child and (?:a )?child\b", "two children", text)
    if re.search(WAY, text):
        text = re.sub(f"{ALL_CLEAR}|{NONE_THERE}", "", text)
    if re.search(SIGNAL, text):
        text = re.sub(f"{SIGNAL_STATE}|{SIGNAL_SHOWS}", "", text)
    if re.search(MONEY, text):
        text = re.sub(AMOUNT, "", text)
    return mended(text.split())


def mended(words: Sequence[str]) -> list[str]:
    """Closes the gaps that dropped words leave: a stray "and", a loose end, "a" before a vowel."""
    text = " ".join(words)
    text = re.sub(r"(?:^|(?<=\ba )|(?<=\ban )|(?<=\bthe )|(?<=\band ))(?:and )+", "", text)
    text = re.sub(r"\ban? (?=[aeio]|u(?!ni|s[aeu]|t[ei]|k|r))(?!one\b|eu)", "an ", text)
    text = re.sub(r"\ban (?![aeiou]|hour|(?:suv|rv|lcd|mp3|x)\b)", "a ", text)
    kept = text.split()
    while kept and kept[-1] in SMALL_WORDS:
        kept.pop()
    return kept
