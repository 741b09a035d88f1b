"""What can go wrong on the device. Each message is one line that names the cause."""

from captioner.errors import EarsightError


class CameraError(EarsightError):
    """The camera gave no picture."""


class NoCameraError(CameraError):
    """No camera is connected."""


class VoiceError(EarsightError):
    """Words could not be turned into sound."""


class UnknownVoiceError(VoiceError):
    """The chosen voice is not installed."""


class SpeakerError(EarsightError):
    """A sound could not be played."""


class StateError(EarsightError):
    """The journal, the taught things or the calibration cannot be read or written."""


class DamagedStateError(StateError):
    """The file is not a sound database."""


class ThingError(EarsightError):
    """A thing cannot be taught or removed."""


class SettingsError(EarsightError):
    """The settings file has a mistake."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
