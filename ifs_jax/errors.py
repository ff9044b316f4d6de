"""The one exception that users are meant to see, and text that is safe to show them."""

import sys
import textwrap

_LONGEST_CAUSE = 240


class InputError(ValueError):
    """Something a user supplied cannot be used. The message is one line that names the cause."""


def printable(text: str) -> str:
    """Control characters and undecodable bytes in names are shown as escapes, not sent to the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def complain(error: InputError) -> None:
    print(f"error: {printable(str(error))}", file=sys.stderr)


def cause_of(error: BaseException) -> str:
    """A library's message, cut to a line that can be read."""
    text = str(getattr(error, "message", "") or error) or type(error).__name__
    return "the disk is full" if "No space left" in text else textwrap.shorten(text, _LONGEST_CAUSE, placeholder=" ...")
