"""A script written for a release keeps working: the same exit codes and files, and no JSON key removed or retyped."""

from collections import defaultdict

import pytest

from cli.released.table import HERE, Row, lay_out_inputs, perform
from harness.vectors import read

SECTIONS = defaultdict(list)
for table in sorted(HERE.glob("*.jsonl")):
    for fields in read(table):
        SECTIONS[f"{table.stem}-{fields['section']}"].append(Row(**fields))
assert SECTIONS


def has(shape, key, kind):
    # A number that happens to be whole may be printed as an integer.
    return shape.get(key) == kind or (kind, shape.get(key)) == ("number", "integer")


def breaks(released, now, as_json):
    if now.exit != released.exit:
        yield f"exit {now.exit}, not {released.exit}"
    for name in sorted(set(released.files) - set(now.files)):
        yield f"no file {name}"
    for shape in released.objects if as_json else []:
        if not any(all(has(found, *field) for field in shape.items()) for found in now.objects):
            yield f"no object with {shape} among {now.objects}"


@pytest.mark.parametrize("as_json", [True, False], ids=["json", "text"])
@pytest.mark.parametrize("section", SECTIONS)
def test_a_released_command_line_gives_what_it_gave(hbsign, section, as_json):
    lay_out_inputs(hbsign)
    broken = [
        f"{row.line}: {fault}"
        for row in SECTIONS[section]
        for fault in breaks(row, perform(hbsign, row.section, row.line, as_json=as_json), as_json)
    ]
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    ("exit", "files", "objects", "broken"),
    [
        (0, ["a.sig", "new"], [{"new": "string"}, {"index": "integer", "new": "string"}], False),
        (2, ["a.sig"], [{"index": "integer"}], True),
        (0, [], [{"index": "integer"}], True),
        (0, ["a.sig"], [{"renamed": "integer"}], True),
        (0, ["a.sig"], [{"index": "string"}], True),
        (0, ["a.sig"], [], True),
    ],
)
def test_only_additions_are_no_break(exit, files, objects, broken):
    released = Row("", "", 0, ["a.sig"], [{"index": "integer"}])
    assert any(breaks(released, Row("", "", exit, files, objects), as_json=True)) == broken
