"""The ways in which editors, shells and CI systems save one and the same text."""

import base64
import codecs
import json
from collections.abc import Callable

Spelling = Callable[[str], bytes]


def _crlf(text: str) -> str:
    return text.replace("\n", "\r\n")


SPELLINGS: dict[str, Spelling] = {
    "as written": str.encode,
    "CRLF": lambda text: _crlf(text).encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "CR CR LF": lambda text: _crlf(_crlf(text)).encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 from PowerShell": lambda text: codecs.BOM_UTF16_LE + _crlf(text).encode("utf-16-le"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "text above": lambda text: f"Release für Gerät 7: do not edit\n\n{text}".encode(),
    "text above in Latin-1": lambda text: f"Gerät é\n{text}".encode("latin-1"),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "indented": lambda text: "".join(f"  \t{line} \n" for line in text.splitlines()).encode(),
    "quoted": lambda text: f'"{text.rstrip()}"\n'.encode(),
}

REFUSED: dict[str, tuple[Spelling, str]] = {
    "UTF-16 without a mark": (lambda text: text.encode("utf-16-le"), "UTF-16 with no byte-order mark"),
    "coloured text above": (lambda text: f"\x1b[32mBuild ok\x1b[0m\n{text}".encode(), "colour codes"),
    "literal backslash-n": (lambda text: text.replace("\n", "\\n").encode(), "escapes"),
    "a JSON string": (lambda text: json.dumps(_crlf(text)).encode(), "escapes"),
    "on one line": (lambda text: text.replace("\n", " ").encode(), "line ends were lost"),
    "wrapped in base64": (lambda text: base64.b64encode(text.encode()), "wrapped in base64"),
    "DOS end-of-file mark": (lambda text: _crlf(text).encode() + b"\x1a", "control characters"),
}
"""What is not read as PEM, with the cause that the error names."""
