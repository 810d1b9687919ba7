"""A webhook receiver on loopback."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests, and no other").decode()


class Receiver(ThreadingHTTPServer):
    """Use it in a `with` block. It answers with each of `statuses` once, and then with 204."""

    request_queue_size = 64

    def __init__(self, statuses=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.env = {"GATE_WEBHOOK_URL": self.url, "GATE_WEBHOOK_SECRET": SECRET}
        self.statuses = list(statuses)
        self.requests = []

    def events(self, type=None, id=None):
        """The bodies that match, each verified by the reference library."""
        events = (Webhook(SECRET).verify(body, headers) for _, headers, body in list(self.requests))
        return [one for one in events if type in (None, one["type"]) and id in (None, one["data"]["id"])]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.path, dict(self.headers), body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass
