"""Lays a view of the project out in a temporary folder: as an overlay's top layer, or as a copy."""

import os
import posixpath
import shutil
import stat
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from deepreview.system.sandbox import File, SandboxError, View


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, and without the root."""
    while (path := posixpath.dirname(path)) not in ("", "/"):
        yield path


def lies_beneath(path: str, folders: Container[str]) -> bool:
    return any(folder in folders for folder in folders_above(path))


def write_layer(view: View, layer: Path) -> None:
    """Only the differences from the disk, so the cost does not grow with the project."""
    layer.mkdir()
    files = dict(view.written)
    for installed, source in view.redirected.items():
        files[installed] = File(os.fsencode(view.root / source), link=True)
    _write_files(files, layer)
    refilled = {folder for path in files for folder in folders_above(path)}
    hidden = set(view.hidden)
    for path in view.hidden & refilled:
        hidden.update(_contents(view.root, path, refilled))
    removed = hidden - refilled - files.keys()
    for path in removed:
        if not lies_beneath(path, removed) and not lies_beneath(path, files):
            # An overlay reads the device 0:0 as "this path was deleted". Making one takes no privilege.
            os.mknod(_place(layer, path), stat.S_IFCHR, 0)


def _contents(root: Path, folder: str, refilled: set[str]) -> Iterator[str]:
    """What must be hidden one by one, since the hidden folder itself comes back to hold a new file."""
    if (root / folder).is_dir() and not (root / folder).is_symlink():
        for name in os.listdir(root / folder):
            yield (path := f"{folder}/{name}")
            if path in refilled:
                yield from _contents(root, path, refilled)


def write_copy(view: View, copy: Path) -> int:
    """Everything but the shared folders. Returns about how many bytes that takes."""
    copy.mkdir()
    size = sum(len(file.data) for file in view.written.values())
    made = {""}
    for path in view.own_files:
        if path in view.hidden or path in view.written or lies_beneath(path, view.hidden):
            continue
        if (folder := posixpath.dirname(path)) not in made:
            (copy / folder).mkdir(parents=True, exist_ok=True)
            made.add(folder)
        with suppress(FileNotFoundError, PermissionError):
            size += os.lstat(shutil.copy2(f"{view.root}/{path}", f"{copy}/{path}", follow_symlinks=False)).st_size
    _write_files(view.written, copy)
    return size


def shared_folders(view: View, copy: Path) -> list[str]:
    """Those that this version of the project has room for. Their parent folders are made in the copy."""
    folders = []
    for folder in view.shared_folders:
        taken = folder in view.written or lies_beneath(folder, view.written)
        if not taken and folder not in view.hidden and not lies_beneath(folder, view.hidden):
            _place(copy, folder)
            folders.append(folder)
    return folders


def _write_files(files: Mapping[str, File], top: Path) -> None:
    for path, file in files.items():
        place = _place(top, path)
        if file.link:
            os.symlink(file.data, place)
        else:
            with place.open("xb") as stream:
                stream.write(file.data)
            place.chmod(0o755 if file.executable else 0o644)


def _place(top: Path, path: str) -> Path:
    """Makes the folders above a path. This happens outside the sandbox, so no link is followed."""
    *folders, name = path.split("/")
    if not {"", ".", ".."}.isdisjoint((*folders, name)):
        raise SandboxError(f"{path} is not a plain path in the project.")
    for folder in folders:
        top /= folder
        if top.is_symlink() or top.is_file():
            raise SandboxError(f"{path} lies beneath a link or a file.")
        top.mkdir(exist_ok=True)
    return top / name
