"""Nodes list their fields by hand where they are cloned, for speed."""

import pytest

from vcli.fs.nodes import Device, Directory, Fifo, File, Link


@pytest.mark.parametrize("node", [File(0o600), Directory(0o700), Link("to"), Device("zero"), Fifo(0o600)])
def test_a_clone_has_every_field(node):
    slots = [slot for cls in type(node).__mro__[:-1] for slot in cls.__slots__]
    for slot in set(slots) - {"_content", "_length", "names"}:
        setattr(node, slot, object())
    twin = node.clone()
    assert type(twin) is type(node)
    assert [getattr(twin, slot) for slot in slots] == [getattr(node, slot) for slot in slots]
