"""The rules of the layout that no compiler checks."""

import re

from harness import ROOT

SOURCES = (".c", ".h", ".cpp", ".hpp", ".cu", ".cuh")


def matches(folder, pattern):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in SOURCES]
    assert files
    return [f"{path}: {found}" for path in files for found in re.findall(pattern, path.read_text())]


def test_no_front_end_touches_a_table():
    table = r"hbsign_(?:store|keys|log|reservations|searches|splits|links|nodes|witness)\b"
    assert matches("state", table)
    assert matches("app", rf"{table}|state/store/sql/|sqlite3|libpq-fe") == []


def test_the_library_has_no_signal_and_prints_nothing():
    forbidden = r"\b(?:sigaction|alarm|signal|f?printf|f?puts)\((?=[^)])|std::c(?:out|err)|spdlog|fmt::print"
    assert matches("app", forbidden)
    assert matches("state", forbidden) + matches("formats", forbidden) == []


def test_the_two_ends_of_the_service_know_neither_the_command_line_nor_each_other():
    assert matches("app/commands", r'#include "app/cli/')
    for folder in ("client", "server", "wire"):
        assert matches(f"app/{folder}", rf'#include "app/(?!wire/|{folder}/).*') == []
