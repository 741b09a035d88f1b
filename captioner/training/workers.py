"""The processes of one `torchrun`. Alone, a process is the only worker and the lead.

Every worker runs the whole pipeline and shares the run's folder; only the lead writes to it.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed
from tqdm import tqdm

from captioner.errors import EarsightError
from captioner.training.hardware import DEVICE

T = TypeVar("T")

LEAD = os.environ.get("RANK", "0") == "0"


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


@contextmanager
def together() -> Iterator[None]:
    """Outside this, each process is on its own."""
    if not distributed.is_torchelastic_launched():
        yield
        return
    if DEVICE.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    backend = "nccl" if DEVICE.type == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=timedelta(hours=3))  # the lead exports alone
    try:
        yield
    finally:
        distributed.destroy_process_group()


def progress(items: Iterable[T], title: str, total: int, done: int = 0) -> "tqdm[T]":
    """A bar with the time left, on the lead alone."""
    return tqdm(items, title, total, initial=done, mininterval=10, disable=not LEAD)


def gathered(own: T) -> list[T]:
    """Every worker's value, in the order of their ranks."""
    if count() == 1:
        return [own]
    values: list[Any] = [None] * count()
    distributed.all_gather_object(values, own)
    return values


def by_lead(work: Callable[[], T]) -> T:
    """The lead does the work while the others wait, and all get its result or its error."""
    outcome: Any = None
    if LEAD:
        try:
            outcome = work()
        except EarsightError as error:
            outcome = error
    outcome = gathered(outcome)[0]
    if isinstance(outcome, EarsightError):
        raise outcome
    return outcome


def shared_out(work: Callable[[int], T], total: int) -> Iterator[T]:
    """`work(0)`, `work(1)` and so on, in order on every worker. Each works out only its share."""
    for start in range(0, total, count()):
        own = [work(start + rank())] if start + rank() < total else []
        for values in gathered(own):
            yield from values
