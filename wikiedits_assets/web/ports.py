"""Checks a port before a server is started on it, where the failure would be a traceback."""

import os
import socket

from resources.errors import UserError


def refuse_taken_port(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise UserError(f"Cannot listen on {host}:{port}: {cause}. Choose another.") from None
