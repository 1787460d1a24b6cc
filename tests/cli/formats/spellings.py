"""The ways in which editors, shells and CI systems save one and the same text."""

import codecs
import json
from collections.abc import Callable


def _crlf(text: str) -> str:
    return text.replace("\n", "\r\n")


SPELLINGS: dict[str, Callable[[str], bytes]] = {
    "as written": str.encode,
    "CRLF": lambda text: _crlf(text).encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "CR CR LF": lambda text: _crlf(_crlf(text)).encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 from PowerShell": lambda text: codecs.BOM_UTF16_LE + _crlf(text).encode("utf-16-le"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "text above": lambda text: f"Release für Gerät 7: do not edit\n\n{text}".encode(),
    "text above in Latin-1": lambda text: f"Gerät é\n{text}".encode("latin-1"),
    "coloured text above": lambda text: f"\x1b[32mBuild ok\x1b[0m\n{text}".encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "indented": lambda text: "".join(f"  \t{line} \n" for line in text.splitlines()).encode(),
    "no-break spaces": lambda text: "".join(f"\u00a0{line}\n" for line in text.splitlines()).encode(),
    "literal backslash-n": lambda text: text.replace("\n", "\\n").encode(),
    "a JSON string": lambda text: json.dumps(_crlf(text)).replace("/", "\\/").encode(),
    "on one line": lambda text: text.replace("\n", " ").encode(),
    "DOS end-of-file mark": lambda text: _crlf(text).encode() + b"\x1a",
}
