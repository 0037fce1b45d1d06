"""The likely cause of a TOML error, in the words of the person who typed the line."""

import re
import unicodedata
from tomllib import TOMLDecodeError

_CAUSES = {
    "\0": "it has NUL characters, as UTF-16 text does; save the file as UTF-8",
    r"^\s*```": "remove the code fence, ```",
    r"(^|[=,\[{])\s*[\u2018-\u201f\u00ab\u00bb]|[\u2018-\u201f]\s*$": (
        'it has curly quotes; type straight ones, as in "8 MiB"'
    ),
    r'=[^"#]*"[^"]*\\': "a backslash in double quotes starts an escape; write a path with /",
    r"=\s*\d+,\d": "write a number with a decimal point and no thousands separator",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true or false in lower case",
}
_QUOTES = 'text and values with a unit go in straight quotes, as in bytes = "8 MiB"'


def explain_toml_error(text: str, error: TOMLDecodeError) -> str:
    if re.match("Cannot (overwrite|declare)|Duplicate", str(error)):
        return "a key or a table is given twice"
    place = re.search(r"at line (\d+), column (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    character = line[int(place[2]) - 1 :][:1] if place else ""
    if not character.isascii() and not character.isprintable():
        name = unicodedata.name(character, f"U+{ord(character):04X}").lower()
        return f"there is an invisible character there, a {name}; delete it"
    return next((cause for sign, cause in _CAUSES.items() if re.search(sign, line)), _QUOTES)
