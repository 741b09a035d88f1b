"""Errors whose message is one line that names the cause, fit to show to a user."""


class EarsightError(Exception):
    """The root of every error that Earsight raises on purpose."""


class PictureError(EarsightError):
    """A photo cannot be read."""


class BundleError(EarsightError):
    """A model bundle is missing, damaged, too new, or lacks what was asked of it."""


class ReaderError(EarsightError):
    """The models that read text are missing or damaged."""


class StoppedError(EarsightError):
    """The work was stopped, because its answer is no longer wanted."""
