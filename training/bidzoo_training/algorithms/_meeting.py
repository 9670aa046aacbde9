"""How a run's processes find each other."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:  # Some builds of PyTorch have no processes.
    from torch._C._distributed_c10d import Store

_INTERFACE = "GLOO_SOCKET_IFNAME"


@contextmanager
def interface_to(host: str, store: "Store", rank: int, world_size: int) -> Iterator[None]:
    """Has Gloo use the interface that leads to `host`, but not on Windows, or if one is named.

    Left alone, it offers the address of the machine's own name, which on Debian no other reaches.
    """
    address = _address(host, store, rank, world_size)
    if _INTERFACE in os.environ or os.name == "nt" or not (found := _interface(address)):
        yield
        return
    os.environ[_INTERFACE] = found
    try:
        yield
    finally:
        del os.environ[_INTERFACE]


def _address(host: str, store: "Store", rank: int, size: int) -> str:
    """That of `host` as other machines know it, since its own name may be a loopback to itself."""
    store.set(f"address{rank}", str(socket.getaddrinfo(host, None)[0][4][0]))
    known = [store.get(f"address{each}").decode() for each in (rank, *range(size))]
    return min(known, key=lambda address: ip_address(address).is_loopback)


def _interface(address: str) -> str | None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect((address, 9))  # This sends nothing, and only picks the route.
        own = probe.getsockname()[0]
    names = {each.address: name for name, all_ in psutil.net_if_addrs().items() for each in all_}
    return names.get(own)
