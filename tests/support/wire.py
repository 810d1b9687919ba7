"""A client that writes HTTP by hand, so that it can be slow, unfinished or too large."""

import http.client
import json
import socket


def head(path="/v1/gate", method="POST", **headers):
    """A request up to its body. `content_length=5` becomes that header."""
    lines = [f"{method} {path} HTTP/1.1", "Host: localhost"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def post(data, path="/v1/gate"):
    """A whole request."""
    body = json.dumps(data).encode()
    return head(path, content_length=len(body)) + body


def connect(server, sent=b"", buffer=None):
    """A connection to a GateServer on which `sent` has been written."""
    wire = socket.socket()
    if buffer:
        wire.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer)
    wire.settimeout(60)
    wire.connect(("127.0.0.1", server.client.base_url.port))
    wire.sendall(sent)
    return wire


def reply(wire):
    """The next response, with its body as `json`."""
    with http.client.HTTPResponse(wire) as response:
        response.begin()
        response.json = json.loads(response.read())
    return response


def is_hung_up(wire):
    """Waits for the gate's next move, and says whether that was to close."""
    try:
        return wire.recv(1) == b""
    except ConnectionError:
        return True
