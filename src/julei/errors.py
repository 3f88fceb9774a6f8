"""The one error that bad input raises."""

NOT_FINITE = "The rows contain NaN, infinity or values too large to square (beyond 1e150)."


class InputError(ValueError):
    """The data or an option is at fault. The message names the cause and, where there is one, the cure."""


class TooTight(InputError):
    """This many clusters cannot be made, though another number might."""
