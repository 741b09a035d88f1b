import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from captioner.errors import PictureError
from captioner.picture import read_picture, shrunk, to_square


@pytest.fixture(scope="module")
def plain(samples):
    return Image.open(samples / "coffee.jpg")


def turned(image, file):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(file, exif=exif)


def deep(image, file):
    cv2.imwrite(str(file), np.asarray(image)[..., ::-1].astype(np.uint16) * 257)


def difference(file, image):
    ours, theirs = (
        to_square(shrunk(each), 64)
        for each in (read_picture(file), np.asarray(image.convert("RGB")))
    )
    return np.abs(ours.astype(int) - theirs).mean()


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.png", Image.Image.save),
        ("a.webp", Image.Image.save),
        ("turned.jpg", turned),
        ("turned.png", turned),
        ("turned.webp", turned),
        ("cmyk.jpg", lambda image, file: image.convert("CMYK").save(file)),
        ("palette.png", lambda image, file: image.quantize().save(file)),
        ("alpha.png", lambda image, file: image.convert("RGBA").save(file)),
        ("16-bit.png", deep),
        ("48-megapixels.jpg", lambda image, file: image.resize((8000, 6000), 0).save(file)),
        ("-naïve 写真\n'.txt", lambda image, file: image.save(file, "JPEG")),
    ],
)
def test_any_way_of_saving_gives_the_plain_photo(name, save, plain, tmp_path):
    save(plain, tmp_path / name)
    assert difference(tmp_path / name, plain) < 2.5


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)], ids=["8-bit", "16-bit"])
def test_grey_photos_keep_their_greys(scale, plain, tmp_path):
    Image.fromarray(np.asarray(plain.convert("L")) * scale).save(tmp_path / "grey.png")
    assert difference(tmp_path / "grey.png", plain.convert("L")) == 0


def test_what_is_transparent_is_white(tmp_path):
    Image.new("RGBA", (8, 8), (255, 0, 0, 0)).save(tmp_path / "clear.png")
    assert read_picture(tmp_path / "clear.png").min() == 255


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_a_cut_off_photo_is_refused(suffix, plain, tmp_path):
    plain.save(file := tmp_path / f"half.{suffix}")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(PictureError, match="cut off"):
        read_picture(file)


def png_claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    return b"\x89PNG\r\n\x1a\n" + chunk + b"\0\0\0\0IDAT"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear diary", "not a JPEG"),
        (png_claiming(12_000), "larger than 120 megapixels"),
        (png_claiming(60_000), "larger than 120 megapixels"),
    ],
    ids=["empty", "text", "large", "huge"],
)
def test_a_bad_file_names_its_cause(content, cause, tmp_path):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(PictureError, match=cause):
        read_picture(tmp_path / "bad.jpg")


def test_a_missing_file_and_a_folder_name_their_causes(tmp_path):
    for path, cause in ((tmp_path / "gone.jpg", "no such file"), (tmp_path, "is a directory")):
        with pytest.raises(PictureError, match=cause):
            read_picture(path)


@given(
    st.sampled_from(["jpg", "png", "webp", "tiff", "gif", "bmp"]),
    st.integers(0, 200),
    st.binary(min_size=1, max_size=8),
)
def test_a_corrupted_photo_gives_pixels_or_a_picture_error(
    plain, tmp_path_factory, suffix, place, junk
):
    file = tmp_path_factory.getbasetemp() / f"corrupted.{suffix}"
    turned(plain.resize((24, 16)), file)
    whole = file.read_bytes()
    file.write_bytes(whole[:place] + junk + whole[place + len(junk) :])
    try:
        picture = read_picture(file)
    except PictureError as error:
        assert "\n" not in str(error)
    else:
        assert (picture.dtype, picture.shape[2]) == (np.uint8, 3)
