"""What a long benchmark learned about the draw, for gauges too slow to see one press."""

import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from device_app.errors import StateError

VERSION = 1
FILE_NAME = "calibration.json"


class Calibration(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    version: int = VERSION
    idle_ma: float = Field(gt=0)
    busy_core_ma: float = Field(gt=0)  # on top of the idle draw

    def charge_mah(self, elapsed_s: float, cpu_s: float) -> float:
        return (self.idle_ma * elapsed_s + self.busy_core_ma * cpu_s) / 3600


def load_calibration(state: Path) -> Calibration | None:
    file = state / FILE_NAME
    try:
        fields = json.loads(file.read_bytes())
        if fields["version"] > VERSION:
            raise StateError(f"{file} is from a newer Earsight; upgrade to use it")
        return Calibration.model_validate(fields)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, LookupError, TypeError):
        raise StateError(f"{file} cannot be read; delete it and calibrate again") from None


def save_calibration(calibration: Calibration, state: Path) -> None:
    partial = state / f"{FILE_NAME}.partial"
    try:
        state.mkdir(parents=True, exist_ok=True)
        partial.write_text(calibration.model_dump_json(indent=2))
        partial.replace(state / FILE_NAME)
    except OSError as error:
        raise StateError(f"cannot write to {state}: {error.strerror}") from None
