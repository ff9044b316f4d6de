"""Users' text in XML."""


def xml_text(text: str) -> str:
    """Without the control characters and lone surrogates that XML cannot hold even as escapes."""
    return "".join(character if character.isprintable() else " " for character in text)
