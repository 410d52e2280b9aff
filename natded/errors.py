"""The two ways in which natded turns input down."""


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the cause."""


class LimitError(InputError):
    """Well-formed input past a stated limit. A batch notes it and goes on."""
