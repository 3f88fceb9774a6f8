"""The one error that bad input raises."""


class InputError(ValueError):
    """The data or an option is at fault. The message names the cause and, where there is one, the cure."""


class TooTight(InputError):
    """Constraints that cannot be met with this many clusters, though they might with another number."""
