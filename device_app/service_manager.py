"""Tells systemd that the daemon is ready, and that it is still working."""

import logging
import os
import socket

log = logging.getLogger(__name__)


def notify(message: str) -> None:
    """Does nothing outside a `Type=notify` service."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as channel:
            try:
                abstract = address.startswith("@")
                channel.sendto(message.encode(), "\0" + address[1:] if abstract else address)
            except OSError as error:
                log.error("cannot reach systemd: %s", error)


def watchdog_interval_s() -> float:
    """A third of the time after which systemd restarts a silent service, and 3 s at most."""
    return min(int(os.environ.get("WATCHDOG_USEC", 9e6)) / 3e6, 3)
