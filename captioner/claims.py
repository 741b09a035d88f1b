"""Takes out of a sentence what Earsight never says: gender, and claims that could hurt if wrong."""

import re
from collections.abc import Sequence

from captioner.words import SMALL_WORDS


def _any_of(patterns: str) -> str:
    return rf"\b(?:{'|'.join(patterns.split())})\b"


SMALL = _any_of(" ".join(sorted(SMALL_WORDS)))
PERSON = r"(?:\w+\s){0,2}(?:\w*m[ae]n|person|people|boy|girl|child|children|lady|guy|kid|bab)"
# Guesses about people, and what is said instead.
NEUTRAL = {
    "": rf"""(?:fe)?male(?=\s(?!{SMALL}|\w+ing\b)) (?<=baby\s)(?:boy|girl) (?:s?he)\b.*
        asian oriental homeless fat chubby sexy naked nude pregnant
        (?:african|american|indian|chinese|japanese|hispanic|caucasian)(?=\s{PERSON})""",
    "person": r"""man guy lady(?!\sbug) dude gal male female bride bridesmaid groom mother father
        mom dad wife husband grand(?:mother|father|ma|pa) sister brother (?:girl|boy)friend nun monk
        prince princess cow(?:boy|girl)(?!\s(?:hat|boot)) waiter waitress actress ballerina
        (?!human|roman|german|otto|snow|bat|super|spider)\w+man""",
    "person's": "(?:wo)?m[ae]ns",
    "people": r"""men guys ladies dudes males females mothers fathers sisters brothers nuns monks
        cow(?:boy|girl)s bridesmaids waiters ballerinas (?!ramen|specimen|abdomen|snow)\w+men""",
    "child": "(?:school)?(?:boy|girl) son daughter kid",
    "children": "(?:school)?(?:boy|girl)s sons daughters kids",
    "their": rf"his hers her(?=\s(?!{SMALL}))",
    "them": "him her",
    "themselves": "himself herself",
}
GUESSES = {re.compile(_any_of(guess)): neutral for neutral, guess in NEUTRAL.items()}

# Only a vessel is ever called empty: any place might be a way.
EMPTY = _any_of(r"(?:empty|deserted)(?!(?:\s\w+){0,2}\s(?:glass|bottle|cup|mug|plate|bowl|jar))")
WAY = _any_of(
    r"""(?:road|street|lane|path|sidewalk|pavement|track|trail|alley|corridor|hall|aisle)s? \w*ways?
    (?:crosswalk|crossing|intersection|junction|bridge|tunnel|platform|floor|lot|ramp|curb|pier)s?
    stair\w* steps traffic rail\w* roadside overpass boardwalk tarmac plaza entrance elevator"""
)
ALL_CLEAR = _any_of(
    r"""empty clear safe safely quiet calm bare free vacant unobstructed open(?!\s(?:door|gate))
    stopped stopping no(?!(?:\s\w+)?\ssign)\b.* (?:without|nobody|nothing|not|few|only)\b.*
    (?:little|light)\straffic"""
)
SIGNAL = _any_of(
    r"""signals? stoplights? traffic crosswalks? crossings? intersections? (?:walk|go)\ssign
    (?:red|green|yellow|amber|orange|stop|street|pedestrian|walk)(?:\s\w+)?\slights?
    (?:red|green|amber)\s(?:arrow|lamp)s? lights?\s(?:\w+\s){0,2}(?:red|green|yellow|amber)
    (?:says|saying)\s(?:walk|go|don't)"""
)
SIGNAL_STATE = _any_of(
    r"""(?:red|green|white)\s(?:man|figure|hand) red green yellow amber orange go don't
    white(?=\s(?:light|signal)) walk(?=\s(?:sign|light)) stop(?!\ssign\b)
    (?:(?<=light\s)|(?<=signal\s))with\b.*
    (?:showing|shows|says|saying|turning|turned|displaying)\b.*"""
)
CURRENCY = "(?:dollar|euro|pound|rupee|cent)"
MONEY = _any_of(f"(?:banknote|note|bill|coin|{CURRENCY})s? money cash currency")
AMOUNT = _any_of(
    rf"""\w*\d\w* single one two three four five six seven eight nine ten eleven twelve \w+teen
    twenty thirty forty fifty hundreds? thousands? worth {CURRENCY}(?=\s(?:bill|\w*note|coin))"""
)
RULED_OUT = {"": EMPTY, WAY: ALL_CLEAR, SIGNAL: SIGNAL_STATE, MONEY: AMOUNT}  # subject: its claims
# A misread or half-seen sign could say the opposite: DON'T WALK.
SIGN_TO_GO = r"(?:\w+\W+)?(?:walk|go|cross)(?:\W+\w+)?\W*"
BANKNOTE_PRINT = _any_of(r"(?:reserve|central)\W+bank bank\W+of federal\W+reserve legal\W+tender")


def quotable(lines: Sequence[str], caption: str) -> bool:
    """Whether text in view may be said unasked. Not so for signals and banknotes."""
    text = " ".join(lines).lower()
    signal = re.search(SIGNAL, caption) or any(re.fullmatch(SIGN_TO_GO, x.lower()) for x in lines)
    money = re.search(MONEY, caption) or re.search(f"{BANKNOTE_PRINT}|\\b{CURRENCY}s\\b", text)
    return not (signal or (money and re.search(AMOUNT, text)))


def safe(words: Sequence[str], context: Sequence[str] = ()) -> list[str]:
    """`context` is the whole caption, when `words` are only a part of it."""
    text, caption = " ".join(words), " ".join([*words, *context])
    for subject, claim in RULED_OUT.items():
        if re.search(subject, caption):
            text = " ".join(re.sub(claim, "", text).split())
    text = re.sub(r"\b(?:an? )?(?:dollar|euro|rupee)s?\b", "money", text)
    for guess, neutral in GUESSES.items():
        text = guess.sub(neutral, text)
    return mended(text.split())


def mended(words: Sequence[str]) -> list[str]:
    """Closes the gaps that dropped words leave: a stray "and", a loose end, "a" before a vowel."""
    text = re.sub(rf"(^|{SMALL} )(?:and )+", r"\1", " ".join(words))
    text = re.sub(rf"^an? (?:{SMALL} )+(?=an? )", "", text)
    text = re.sub(rf"({SMALL})(?: \1\b)+", r"\1", text)
    text = re.sub(r"\ba (?=[aeio8]|u(?!ni|s[aeu]|t[ei]|k|r))(?!one\b|eu)", "an ", text)
    text = re.sub(r"\ban (?![aeiou8]|hour|(?:suv|rv|lcd|mp3|x)\b)", "a ", text)
    kept = text.split()
    while kept and kept[-1] in SMALL_WORDS:
        kept.pop()
    return kept
