"""Opens ONNX graphs. Every use of onnxruntime goes through here, so its telemetry is always off."""

import os
from pathlib import Path

import psutil

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when onnxruntime is imported

import onnxruntime

MOST_THREADS = 4  # the graphs are small, and gain nothing from more


def open_graph(model: bytes | Path, threads: int | None = None) -> onnxruntime.InferenceSession:
    """A session on the processor whose threads sleep between runs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or min(
        MOST_THREADS, psutil.cpu_count(logical=False) or 1
    )
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
