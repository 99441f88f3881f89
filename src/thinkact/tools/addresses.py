"""Which network addresses `fetch` may connect to."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from thinkact.core.errors import UsageError

_CARRY_IPV4 = IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96")  # mapped, and NAT64
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Older Pythons call these global: protocol assignments, and 6to4 tunnels to any IPv4 address.
_SPECIAL = IPv4Network("192.0.0.0/24"), IPv6Network("2002::/16")


class Reach:
    """The public internet, and the private hosts and networks that the user named."""

    def __init__(self, allow_private: bool | str | Iterable[str] = False) -> None:
        if isinstance(allow_private, bool):
            allow_private = ["0.0.0.0/0", "::/0"] if allow_private else []
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in [allow_private] if isinstance(allow_private, str) else allow_private:
            try:
                self._networks.append(ip_network(str(entry), strict=False))
            except ValueError:
                if not re.fullmatch(r"[\w.-]+(:\d+)?", str(entry)):
                    raise UsageError(
                        f"allow_private cannot use {entry!r}. Give hosts or networks, such as "
                        "'wiki.internal', 'localhost:8000' or '10.2.0.0/16'."
                    ) from None
                self._hosts.add(entry.lower())

    def permits(self, host: str, port: int, resolved: str) -> bool:
        address = _unwrapped(ip_address(resolved))
        return (
            _is_public(address)
            or any(address in network for network in self._networks)
            or not self._hosts.isdisjoint([host, f"{host}:{port}"])
        )


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if any(address in network for network in _CARRY_IPV4):
        return IPv4Address(address.packed[-4:])
    return address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return unicast and address.is_global and not any(address in network for network in _SPECIAL)
