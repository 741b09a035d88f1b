"""Opens ONNX graphs. Every use of onnxruntime goes through here, so its telemetry is always off."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when onnxruntime is imported

import onnxruntime

from captioner.errors import StoppedError

Feed = Mapping[str, Any]  # a graph's inputs, by name
MOST_THREADS = 4  # the graphs are small, and gain nothing from more

# One pool of working memory for all graphs, which seldom run at once.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({}),
)


def open_graph(
    model: bytes | Path, threads: int | None = None, for_text: bool = False
) -> onnxruntime.InferenceSession:
    """A graph `for_text` is mostly pointwise convolutions, whose own layout is the faster on SSE.

    Its input varies greatly in size, so no layout of its memory is kept for each size.
    """
    options, skipped = session_options(threads), ["NchwcTransformer"] if for_text else []
    options.enable_mem_pattern = not for_text
    options.add_session_config_entry("session.use_env_allocators", "1")
    return onnxruntime.InferenceSession(
        model, options, providers=["CPUExecutionProvider"], disabled_optimizers=skipped
    )


def session_options(threads: int | None = None) -> onnxruntime.SessionOptions:
    """Threads sleep between runs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or min(
        MOST_THREADS, psutil.cpu_count(logical=False) or 1
    )
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("optimization.enable_gelu_approximation", "1")  # 4x on SSE
    options.log_severity_level = 3
    return options


class Stop(threading.Event):
    """Setting it also ends the graph that is running, at its next operation."""

    def __init__(self) -> None:
        super().__init__()
        self.options = onnxruntime.RunOptions()
        self.options.log_severity_level = 4  # being stopped is no error

    def set(self) -> None:
        super().set()
        self.options.terminate = True


def run(graph: onnxruntime.InferenceSession, feed: Feed, stop: Stop | None) -> Any:
    try:
        return graph.run(None, feed, stop and stop.options)
    except Exception:  # onnxruntime's errors share no base class
        if stop and stop.is_set():
            raise StoppedError("the work was stopped") from None
        raise
