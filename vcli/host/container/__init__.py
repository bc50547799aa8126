"""Real programs in a container. This is the only part of vcli that starts a process."""

from vcli.host.container.container import Container, open_container
from vcli.host.container.launch import ContainerError

__all__ = ["Container", "ContainerError", "open_container"]
