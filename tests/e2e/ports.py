"""Ports on loopback, for servers that must be told theirs."""
import atexit
import socket
from contextlib import ExitStack

UNTIL_EXIT = ExitStack()
atexit.register(UNTIL_EXIT.close)


def free_port(held=UNTIL_EXIT):
    """It stays bound until `held` closes, so that nobody who asks for any port is given it. A server can still listen
    on it."""
    holder = held.enter_context(socket.socket())
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    return holder.getsockname()[1]
