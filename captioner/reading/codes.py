"""Barcodes and QR codes, through zxing-cpp."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import zxingcpp
from zxingcpp import BarcodeFormat as Format

from captioner.picture import Picture

Grey = cv2.typing.MatLike

# Left out: formats with no check, such as ITF, where part of a code reads as another whole one.
RETAIL = zxingcpp.BarcodeFormats([Format.EAN13, Format.UPCA, Format.EAN8, Format.UPCE])
BARS = zxingcpp.BarcodeFormats(
    [*RETAIL, Format.Code128, Format.Code93, Format.Code39, Format.DataBar]
)
SQUARES = zxingcpp.BarcodeFormats([Format.QRCode, Format.DataMatrix, Format.Aztec, Format.PDF417])
STRIP_WIDTH = 720  # about 5 pixels for the thinnest bar
SHARPENINGS = ((0, 0), (2, 1.5), (3, 1), (3, 2.5), (4.5, 1.5), (2, 4))  # radius and amount
UNANIMOUS = 4  # views that must agree on a code whose digits cannot be read


@dataclass(frozen=True)
class Code:
    text: str
    kind: Literal["bars", "square"]

    def printed_in(self, digits: str) -> bool:
        """The first and last digit stand apart, and are often missed."""
        return self.kind == "bars" and len(self.text) >= 8 and self.text[1:-1] in digits


def identifying(codes: Iterable[Code]) -> set[Code]:
    """Those that best tell one product from another: a brand's QR code is on all of its range."""
    found = set(codes)
    bars = {code for code in found if code.kind == "bars"}
    return (
        {code for code in bars if code.text.isdecimal() and len(code.text) <= 13} or bars or found
    )


def clear_codes(picture: Picture) -> list[Code]:
    """Those that can be read just as they are."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    found = zxingcpp.read_barcodes(grey, zxingcpp.BarcodeFormats([*BARS, *SQUARES]))
    found = found or zxingcpp.read_barcodes(
        grey, SQUARES, try_invert=False, binarizer=zxingcpp.Binarizer.GlobalHistogram
    )
    return list(dict.fromkeys(map(_code, found)))


def faint_codes(picture: Picture, digits: str) -> list[Code]:
    """Blurred, small or slanted retail codes. `digits` are those printed in the picture.

    Sharpening can make a wrong code that passes its check digit, so each needs a second witness.
    """
    grey, codes = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), list[Code]()
    located, outlines = cv2.barcode.BarcodeDetector().detect(grey)
    for outline in np.asarray(outlines)[:3] if located else ():
        views = _views(_strip(grey, outline))
        votes = Counter(
            _code(each)
            for view in views
            for each in zxingcpp.read_barcodes(view, RETAIL, try_rotate=False, try_invert=False)
        )
        codes += [
            code
            for code, count in votes.items()
            if code.printed_in(digits) or count == votes.total() >= UNANIMOUS
        ]
    return list(dict.fromkeys(codes))


def _code(found: zxingcpp.Barcode) -> Code:
    if found.format in SQUARES or found.symbology in SQUARES:
        return Code(found.text, "square")
    padded = found.format in RETAIL and len(found.text) == 13  # zxing gives UPC-A as EAN-13
    return Code(found.text.removeprefix("0") if padded else found.text, "bars")


def _strip(grey: Grey, outline: Grey) -> Grey:
    """The bars upright, with the quiet space at both ends."""
    _, first, last, below = outline
    along, down = last - first, below - last
    corners = np.array([first - along / 4, last + along / 4, below + along / 4], np.float32)
    height = min(round(STRIP_WIDTH * math.hypot(*down) / math.hypot(*along) / 3) + 1, 400)
    upright = np.array([[0, 0], [STRIP_WIDTH, 0], [STRIP_WIDTH, height]], np.float32)
    warp, size = cv2.getAffineTransform(corners, upright), (STRIP_WIDTH, height)
    return cv2.warpAffine(grey, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _views(strip: Grey) -> Iterator[Grey]:
    for along_bars in (1, 7):
        smooth = cv2.blur(strip, (1, along_bars))
        for radius, amount in SHARPENINGS:
            blurred = cv2.GaussianBlur(smooth, (0, 1), radius) if radius else smooth
            yield cv2.addWeighted(smooth, 1 + amount, blurred, -amount, 0)
