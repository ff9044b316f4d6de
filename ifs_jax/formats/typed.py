"""Complex numbers as people type them."""

import re

from ifs_jax.errors import InputError
from ifs_jax.signs import plain_signs

_NUMBER = r"(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?"
_TERM = rf"(?:{_NUMBER}\*?i|i\*?{_NUMBER}|i|{_NUMBER})"
_SUM = re.compile(rf"([+-]?{_TERM})(?:([+-])([+-]?{_TERM}))?")
_PAIR = re.compile(rf"([+-]?{_NUMBER})(?:\s*[,;]\s*|\s+)([+-]?{_NUMBER})")


def typed_c(text: str) -> complex | None:
    """None if the text is no complex number."""
    text = re.sub(r"^\s*c\s*=", "", plain_signs(text).lower().replace("j", "i")).strip(" ()[]{}")
    if re.fullmatch(r"[+-]?\d+,\d+", text):
        raise InputError(
            f"{text} may be one number or two; write {text.replace(',', '.')} or {text.replace(',', '+')}i"
        )
    if terms := _SUM.fullmatch(re.sub(r"\s*([-+*i])\s*", r"\1", text)):
        first, sign, second = terms.groups()
        if second is None:
            return _value(first)
        if ("i" in first) != ("i" in second):
            return _value(first) + _value(second) * (-1 if sign == "-" else 1)
    pair = _PAIR.fullmatch(text)
    return _value(pair[1]) + 1j * _value(pair[2]) if pair else None


def _value(term: str) -> complex:
    digits = re.sub(r"[i*]", "", term).replace(",", ".")
    value = float(digits + "1" * (digits in ("", "+", "-")))
    return complex(0, value) if "i" in term else complex(value)
