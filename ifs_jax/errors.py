"""The one exception that users are meant to see, and text that is safe to show them."""

import sys


class InputError(ValueError):
    """Something a user supplied cannot be used. The message is one line that names the cause."""


def printable(text: str) -> str:
    """Control characters and undecodable bytes in names are shown as escapes, not sent to the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def complain(error: InputError) -> None:
    print(f"error: {printable(str(error))}", file=sys.stderr)
