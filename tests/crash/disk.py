"""A disk that promises no more than POSIX does, for simulated power cuts.

A write is durable once its file is synced, and a name once its folder is. Until then each sector, each new length and
each change of a name may be kept or lost by itself. As on Linux, what a failed sync was to write is never written.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from crash.shim import Step

SECTOR = 512

Image = dict[Path, bytes | None]
"""The files below a folder, and with None the folders, each before its contents."""

Survives = Callable[[str], bool]
"""Decides whether one unsynced "name", "length" or "sector" has reached the disk."""


class Record(bytes):
    """The content of a witness's file, with another name of that file. A copy would have another birth time."""

    inode: Path

    def __new__(cls, content: bytes, inode: Path) -> "Record":
        record = super().__new__(cls, content)
        record.inode = inode
        return record


def _is_state(path: Path) -> bool:
    """SQLite writes its shared-memory index through mmap, and discards it after a power cut."""
    return not path.name.endswith("-shm")


def read_image(root: Path) -> Image:
    inodes = root.parent / "inodes"
    inodes.mkdir(exist_ok=True)

    def read(path: Path) -> bytes:
        if path.parent.name != "witness":
            return path.read_bytes()
        inode = inodes / str(path.stat().st_ino)
        if not inode.exists():
            inode.hardlink_to(path)
        return Record(path.read_bytes(), inode)

    paths = filter(_is_state, sorted(root.rglob("*")))
    return {path.relative_to(root): None if path.is_dir() else read(path) for path in paths}


def write_image(root: Path, image: Image) -> None:
    """Replaces all that is below `root`."""
    shutil.rmtree(root)
    root.mkdir()
    for path, content in image.items():
        if content is None:
            (root / path).mkdir()
            continue
        if isinstance(content, Record):
            (root / path).hardlink_to(content.inode)
        (root / path).write_bytes(content)


@dataclass
class _File:
    durable: bytes = b""
    inode: Path | None = None
    pending: list[tuple[int, bytes | None]] = field(default_factory=list)
    """An offset with what was written there, or with None a new length."""

    def after(self, survives: Survives) -> bytes:
        content = bytearray(self.durable)
        for at, data in self.pending:
            if data is None:
                if survives("length"):
                    content = content[:at].ljust(at, b"\0")
                continue
            end = at + len(data)
            if survives("length"):
                content.extend(bytes(max(0, end - len(content))))
            for sector in range(at - at % SECTOR, end, SECTOR):
                first, last = max(sector, at), min(sector + SECTOR, end)
                if survives("sector"):
                    content.extend(bytes(max(0, last - len(content))))
                    content[first:last] = data[first - at : last - at]
        return Record(bytes(content), self.inode) if self.inode else bytes(content)


@dataclass
class _Folder:
    durable: dict[str, "_File | _Folder"] = field(default_factory=dict)
    pending: list[dict[str, "_File | _Folder | None"]] = field(default_factory=list)
    """Each is one atomic change, in which None removes a name."""

    def after(self, survives: Survives) -> dict[str, "_File | _Folder"]:
        names: dict[str, _File | _Folder | None] = {**self.durable}
        for change in self.pending:
            if survives("name"):
                names |= change
        return {name: node for name, node in names.items() if node is not None}


def everything(_: str) -> bool:
    return True


def nothing(_: str) -> bool:
    return False


def no_data(what: str) -> bool:
    return what != "sector"


class Disk:
    """Starts from `image`, all of it durable, and follows the steps of a trace."""

    def __init__(self, image: Image, steps: Iterable[Step] = ()) -> None:
        self._nodes: dict[Path, _File | _Folder] = {Path(): _Folder()}
        for path, content in image.items():
            self._nodes[path] = _Folder() if content is None else _File(content, getattr(content, "inode", None))
            self._folder_of(path).durable[path.name] = self._nodes[path]
        for step in steps:
            self.apply(step)

    def apply(self, step: Step) -> None:
        path = step.path
        if step.kind in ("fault", "wait", "answer") or not _is_state(path):
            return
        match step.kind, self._nodes.get(path):
            case "create" | "mkdir", None:
                inode = Path(step.argument) if step.argument else None
                self._nodes[path] = _File(inode=inode) if step.kind == "create" else _Folder()
                self._folder_of(path).pending.append({path.name: self._nodes[path]})
            case "unnamed", _:
                self._nodes[path] = _File()
            case "link", _File() as file:
                self._nodes[Path(step.argument)] = file
                self._folder_of(path).pending.append({Path(step.argument).name: file})
            case "unlink", _File():
                del self._nodes[path]
                self._folder_of(path).pending.append({path.name: None})
            case "rename", _File() as file if Path(step.argument).parent == path.parent:
                self._nodes[Path(step.argument)] = self._nodes.pop(path)
                self._folder_of(path).pending.append({path.name: None, Path(step.argument).name: file})
            case "write" | "truncate", _File() as file:
                file.pending.append((int(step.argument), step.data if step.kind == "write" else None))
            case "sync", _File() as file:
                file.durable, file.pending = file.after(everything), []
            case "sync", _Folder() as folder:
                folder.durable, folder.pending = folder.after(everything), []
            case "failed-sync", _File() as file:
                file.pending = []
            case "failed-sync", _Folder():
                pass
            case _:
                raise NotImplementedError(f"the disk cannot follow: {step}")

    def image(self, survives: Survives) -> Image:
        """What a power cut at this moment leaves."""

        def walk(path: Path, folder: _Folder) -> Iterator[tuple[Path, bytes | None]]:
            for name, node in sorted(folder.after(survives).items()):
                if isinstance(node, _File):
                    yield path / name, node.after(survives)
                else:
                    yield path / name, None
                    yield from walk(path / name, node)

        return dict(walk(Path(), self._folder_of(Path("any"))))

    def _folder_of(self, path: Path) -> _Folder:
        folder = self._nodes[path.parent]
        assert isinstance(folder, _Folder)
        return folder
