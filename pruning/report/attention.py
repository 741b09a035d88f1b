"""Where a decoder looks while it says each word."""

import io
import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from captioner.picture import Picture, read_picture, to_square
from captioner.training.datasets import Photo
from captioner.training.hardware import DEVICE
from captioner.training.network import Network
from captioner.words import END, SMALL_WORDS
from pruning.report.markup import Html, image, tag

SIDE = 112


@torch.no_grad()
def attention_maps(network: Network, photo: Photo, words: Sequence[str]) -> NDArray[np.float32]:
    """(words, rows, columns). What is missing from a map's sum went to the picture as a whole."""
    decoder, vocabulary, queries = network.decoder, network.vocabulary, list[torch.Tensor]()
    pixels = to_square(read_picture(photo.path), network.encoder.side)
    sight = decoder.see(network.encoder(torch.tensor(pixels[None], device=DEVICE)))
    style = torch.tensor([vocabulary.styles.index(photo.style)], device=DEVICE)
    state = decoder.first_state(steering := decoder.steering(sight.gist, style))
    with decoder.query.register_forward_hook(lambda _, __, query: queries.append(query)):
        for previous in torch.tensor([END, *vocabulary.encode(words[:-1])], device=DEVICE):
            _, state = decoder.step(sight.keys, sight.values, steering, previous[None], state)
    grid = (torch.cat(queries) @ sight.keys[0]).softmax(1)[: len(words), 1:]
    return grid.unflatten(1, (math.isqrt(grid.shape[1]),) * 2).cpu().numpy()


def attention_strip(network: Network, photo: Photo, words: Sequence[str]) -> Html:
    picture, figures = to_square(read_picture(photo.path), SIDE), []
    for word, weights in zip(words, attention_maps(network, photo, words), strict=True):
        if word not in SMALL_WORDS:
            light = cv2.resize(weights / (weights.max() + 1e-9), (SIDE, SIDE))
            lit = (picture * (0.2 + 0.8 * light[..., None])).astype(np.uint8)
            y, x = np.multiply(np.unravel_index(light.argmax(), light.shape), 3) // SIDE
            place = f"{('top', 'middle', 'bottom')[y]} {('left', 'centre', 'right')[x]}"
            figures.append(
                tag("figure", photo_tag(lit, f"Most attention: {place}"), tag("figcaption", word))
            )
    return tag("div", *figures)


def photo_tag(picture: Picture, alt: str) -> Html:
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=85)
    return image(file.getvalue(), "jpeg", alt)
