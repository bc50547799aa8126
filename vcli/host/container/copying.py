"""Between the virtual filesystem and a tar archive. An archive that comes from a container is not trusted."""

from __future__ import annotations

import io
import posixpath
import tarfile
from collections.abc import Iterator

from vcli.fs.filesystem import FileSystem
from vcli.fs.nodes import Device, Directory, File, Link, Node
from vcli.host.container.launch import ContainerError

_OWNER_ALL = 0o700  # a folder always has these in the container, or nothing could be unpacked into it


def _subtree(fs: FileSystem, top: str) -> Iterator[tuple[str, Node]]:
    """Each folder before its contents. The container has a /dev of its own."""
    node = fs.lookup(top, follow=False)
    ahead = [(top, node)] if node else []
    while ahead:
        path, node = ahead.pop()
        if path != "/dev" and not isinstance(node, Device) and _is_readable(node):
            yield path, node
            if isinstance(node, Directory):
                ahead += [(posixpath.join(path, name), child) for name, child in fs.scandir(path)]


def _is_readable(node: Node) -> bool:
    """What a mount refuses, such as a private key, stays out of the container, and is not missed when it returns."""
    try:
        return not isinstance(node, File) or node.data is not None
    except PermissionError:
        return False


def pack(fs: FileSystem, top: str) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as archive:
        for path, node in _subtree(fs, top):
            member, data = tarfile.TarInfo("." + path), node.data if isinstance(node, File) else b""
            member.mode, member.mtime, member.size = node.mode & 0o777, int(node.mtime), len(data)
            if isinstance(node, Directory):
                member.type, member.mode = tarfile.DIRTYPE, member.mode | _OWNER_ALL
            elif isinstance(node, Link):
                member.type, member.linkname = tarfile.SYMTYPE, node.target
            if path != "/":
                archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def unpack(data: bytes, fs: FileSystem, top: str) -> list[str]:
    """Make `top` what the archive has, which may be nothing. Gives the paths left out for being pipes or devices."""
    try:
        wanted, left_out = _read(data, top, fs.tree.limits.file_bytes) if data else ({}, [])
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise ContainerError(f"the container sent a bad archive of {top}: {error}") from None
    present = dict(_subtree(fs, top))
    if isinstance(present.get(top), Directory):
        if not isinstance(wanted.setdefault(top, present[top]), Directory):
            raise ContainerError(f"{top} is no longer a folder in the container")
        wanted[top] = present[top]  # a runtime may have made this folder, with a mode of its own
    for path, node in reversed(list(present.items())):
        if not _can_become(node, wanted.get(path)):
            fs.rmdir(path) if isinstance(node, Directory) else fs.remove(path)
            del present[path]
    if wanted:
        fs.makedirs(posixpath.dirname(top))
    for path, node in wanted.items():
        _write(fs, path, node, present.get(path))
    return left_out


def _read(data: bytes, top: str, room: int) -> tuple[dict[str, Node], list[str]]:
    """Check the whole archive before anything is written."""
    nodes: dict[str, Node] = {}
    left_out = []
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8") as archive:
        for member in archive:
            path = _absolute(member.name)
            folder, name = posixpath.split(path)
            # Its folder must have come before it, as a folder: so no name leads out of `top`, or through a link.
            inside = path == top or (isinstance(nodes.get(folder), Directory) and name not in ("", ".", ".."))
            if not inside or path in nodes or "\0" in path or "//" in path:
                raise ValueError(f"the name {member.name!r} does not belong in it")
            if member.issparse() or member.size < 0:
                raise ValueError(f"{member.name!r} has a false size")
            if node := _node(member, data, nodes):
                nodes[path] = node
                if (room := room - (node.size if isinstance(node, File) else 0)) < 0:
                    raise ValueError("it holds more than the limit on files, which --max-file-bytes raises")
            else:
                left_out.append(path)
        if not data.startswith(bytes(tarfile.BLOCKSIZE), archive.offset):  # or what is missing would count as deleted
            raise ValueError("it is cut short")
    return nodes, left_out


def _absolute(name: str) -> str:
    return "/" + name.removeprefix("./")


def _node(member: tarfile.TarInfo, data: bytes, earlier: dict[str, Node]) -> Node | None:
    mode = member.mode & 0o777
    if member.isreg():
        return File(mode, data[member.offset_data : member.offset_data + member.size])
    if member.isdir():
        return Directory(mode | _OWNER_ALL)
    if member.issym() and member.linkname and "\0" not in member.linkname:
        return Link(member.linkname)
    if member.islnk() and isinstance(original := earlier.get(_absolute(member.linkname)), File | Link):
        return original
    return None


def _can_become(old: Node, new: Node | None) -> bool:
    if isinstance(old, Link):
        return isinstance(new, Link) and old.target == new.target
    return new is not None and old.kind == new.kind


def _write(fs: FileSystem, path: str, new: Node, old: Node | None) -> None:
    if isinstance(new, Link):
        if old is None:
            fs.symlink(new.target, path)
        return
    if isinstance(new, Directory):
        if old is None:
            fs.mkdir(path)
        elif old.mode & 0o777 | _OWNER_ALL == new.mode:
            return
    elif isinstance(new, File) and not (isinstance(old, File) and old.data == new.data):
        if old and not old.mode & 0o200:
            fs.chmod(path, old.mode | 0o200)
        fs.write_bytes(path, new.data)
    if fs.stat(path).mode & 0o777 != new.mode:
        fs.chmod(path, new.mode)
