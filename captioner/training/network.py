"""An encoder with its decoder, and the checkpoint file that holds them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from captioner.errors import EarsightError
from captioner.provenance import Provenance
from captioner.training.decoder import Decoder, DecoderShape
from captioner.training.encoders import ENCODERS, Encoder
from captioner.training.hardware import DEVICE
from captioner.words import Vocabulary

CHECKPOINT_FORMAT = 1


class CheckpointError(EarsightError):
    """A checkpoint is missing, damaged or too new."""


class Blueprint(BaseModel):
    """All that is needed to rebuild a network before its weights are loaded."""

    encoder: str
    side: int
    widths: list[int]
    decoder: DecoderShape
    vocabulary: Vocabulary
    provenance: Provenance


class Network(nn.Module):
    def __init__(
        self, encoder: Encoder, vocabulary: Vocabulary, shape: DecoderShape, provenance: Provenance
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoder = Decoder(encoder.channels, vocabulary, shape)
        self.vocabulary = vocabulary
        self.provenance = provenance
        self.to(DEVICE).eval()

    def add_nouns(self, nouns: Iterable[str]) -> None:
        """New ones start as unlikely as the mark that is never a main thing."""
        known, self.vocabulary = len(self.vocabulary.nouns), self.vocabulary.with_nouns(nouns)
        rows = [row if row < known else 0 for row in range(len(self.vocabulary.nouns))]
        head = self.decoder.nouns
        head.weight, head.bias = (nn.Parameter(each[rows]) for each in (head.weight, head.bias))

    def save(self, file: Path, compact: bool = False) -> None:
        """`compact` halves the precision, and leaves out an encoder that is still as published."""
        tensors = self.state_dict()
        if compact:
            own = ("decoder.", "encoder.") if self.provenance.encoder_changed else "decoder."
            tensors = {
                name: tensor.half() for name, tensor in tensors.items() if name.startswith(own)
            }
        blueprint = Blueprint(
            encoder=self.encoder.kind,
            side=self.encoder.side,
            widths=self.encoder.widths,
            decoder=self.decoder.shape,
            vocabulary=self.vocabulary,
            provenance=self.provenance,
        )
        save_tensors(file, tensors, blueprint=blueprint.model_dump_json())

    @classmethod
    def load(cls, file: Path) -> "Network":
        tensors, notes = load_tensors(file)
        try:
            plan = Blueprint.model_validate_json(notes["blueprint"])
            if any(name.startswith("encoder.") for name in tensors):
                encoder = ENCODERS[plan.encoder](plan.side, plan.widths)
            else:
                encoder = ENCODERS[plan.encoder].pretrained(plan.side, plan.provenance.weights)
                tensors |= encoder.state_dict(prefix="encoder.")
            network = cls(encoder, plan.vocabulary, plan.decoder, plan.provenance)
            network.load_state_dict(tensors)
        except (KeyError, ValidationError, RuntimeError) as error:
            raise CheckpointError(f"{file} does not hold a whole Earsight network") from error
        return network


def save_tensors(file: Path, tensors: Mapping[str, Tensor], **notes: str) -> None:
    """Writes safetensors atomically, so that a kill leaves the old file or the new one."""
    partial = file.with_suffix(".partial")
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    save_file(copies, partial, {"format": str(CHECKPOINT_FORMAT), **notes})
    partial.replace(file)


def load_tensors(file: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(file, "pt") as stored:
            notes = stored.metadata() or {}
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    except FileNotFoundError:
        raise CheckpointError(f"there is no checkpoint {file}") from None
    except (OSError, SafetensorError) as error:
        raise CheckpointError(f"the checkpoint {file} is damaged: {error}") from error
    if notes.get("format") != str(CHECKPOINT_FORMAT):
        raise CheckpointError(f"{file} is not a checkpoint that this release of Earsight can read")
    return tensors, notes
