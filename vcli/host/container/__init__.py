"""Real programs in a container."""

from vcli.host.container.container import Container, open_container
from vcli.host.container.launch import ContainerError

__all__ = ["Container", "ContainerError", "open_container"]
