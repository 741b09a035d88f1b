"""What `earsight bench --json` printed."""

from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from captioner.errors import EarsightError


class Series(BaseModel):
    elapsed_s: list[FiniteFloat] = Field(min_length=1)
    cumulative_mah: list[FiniteFloat] | None


class Bench(BaseModel):
    model: str
    latency_ms: float
    charge_mah: float | None
    charge_method: str
    series: Series


def read_benches(file: Path) -> list[Bench]:
    try:
        lines = filter(str.strip, file.read_text("utf-8-sig").split("\n"))
        if benches := list(map(Bench.model_validate_json, lines)):
            return benches
    except (ValidationError, UnicodeDecodeError):
        pass
    raise EarsightError(f"{file} is not the output of earsight bench --json, in UTF-8")
