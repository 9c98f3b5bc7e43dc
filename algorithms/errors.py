"""Every fault that a user can mend. The message says what is wrong, where, and what to do."""


class AirFormError(Exception):
    """The base of all errors whose message is meant for the user."""


class InputError(AirFormError):
    """A layer, table, field, row or setting cannot be used."""


class LimitError(InputError):
    """The job is larger than AirForm accepts."""


class ModelFileError(AirFormError):
    """A model file is damaged, foreign or from a newer release."""


class MissingLibraryError(AirFormError):
    """A library that only some jobs need is not installed."""


class CancelledError(AirFormError):
    """The user stopped the run."""
