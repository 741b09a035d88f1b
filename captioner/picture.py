"""Photo files to pixels, and pixels to an encoder's input. The lab and the device both use this."""

import warnings
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from captioner.errors import PictureError

Picture = NDArray[np.uint8]  # (height, width, 3), RGB

MAX_MEGAPIXELS = 120
WORKING_SIDE = 224  # no encoder and no picture check looks at more
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF")

# Pillow warns about odd metadata, and from 89 megapixels on. Our own errors say what matters.
warnings.filterwarnings("ignore", module=r"PIL\.")


def read_picture(path: Path | str | BytesIO, least_side: int | None = WORKING_SIDE) -> Picture:
    """The upright RGB pixels of a photo file.

    A large JPEG is decoded at a fraction of its size that leaves both sides at least `least_side`
    pixels, which is much faster. `None` gives every pixel.
    """
    too_large = f"the photo is larger than {MAX_MEGAPIXELS} megapixels"
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise PictureError(too_large)
            if least_side:
                image.draft("RGB", (least_side, least_side))
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(_as_rgb(image))
    except Image.DecompressionBombError:
        raise PictureError(too_large) from None
    except UnidentifiedImageError:
        if not isinstance(path, BytesIO) and Path(path).stat().st_size == 0:
            raise PictureError("the file is empty") from None
        raise PictureError("the file is not a JPEG, PNG, WebP, BMP, TIFF or GIF photo") from None
    except (OSError, SyntaxError, ValueError) as error:
        reason = getattr(error, "strerror", None)
        if reason:
            raise PictureError(f"the file cannot be opened: {reason.lower()}") from None
        raise PictureError("the photo is cut off or damaged") from error


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def to_square(picture: Picture, side: int) -> Picture:
    """The whole picture squashed to `side` x `side`: cropping would hide what is at the edges."""
    return np.asarray(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA), np.uint8)


def resized(picture: Picture, width: int, height: int) -> Picture:
    """Nearly as smooth as `to_square`, and far faster on a large picture."""
    picture = shrunk(picture, width, height)
    return np.asarray(cv2.resize(picture, (width, height)), np.uint8)


def shrunk(
    picture: Picture, least_width: int = WORKING_SIDE, least_height: int = WORKING_SIDE
) -> Picture:
    """Halves a picture while it can spare it. That is far faster than any other smooth resize."""
    while picture.shape[1] >= 2 * least_width and picture.shape[0] >= 2 * least_height:
        picture = halved(picture)
    return picture


def halved(picture: Picture) -> Picture:
    height, width = (side // 2 for side in picture.shape[:2])
    even = picture[: 2 * height, : 2 * width]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
