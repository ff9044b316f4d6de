"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Something a user supplied cannot be used. The message is one line that names the cause."""
