"""Real nginx with the shipped mirror configuration, and a server to stand behind it."""

import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.servers import free_port, wait_for

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
_SHIPPED = Path(__file__).parents[2] / "deploy/nginx/mirror.conf"


@contextmanager
def mirroring(folder, production_port, gate_port):
    """Yields the URL of `/answers` with the mirror, then without it. Only the file's ports are changed."""
    front, plain = free_port(), free_port()
    shipped = _SHIPPED.read_text()
    for old, new in {8080: front, 8081: free_port(), 3000: production_port, 8000: gate_port}.items():
        assert f"127.0.0.1:{old}" in shipped
        shipped = shipped.replace(f"127.0.0.1:{old}", f"127.0.0.1:[{new}]")
    shipped = shipped.replace(":[", ":").replace("]", "")
    temporary = "".join(f"{k}_temp_path {k};" for k in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    control = f"listen 127.0.0.1:{plain}; location / {{ proxy_pass http://127.0.0.1:{production_port}; }}"
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {temporary}\n{shipped}\nserver {{ {control} }} }}"
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as nginx:

        def listens():
            assert nginx.poll() is None, (folder / "error.log").read_text()
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", plain)):
                return True

        try:
            wait_for(listens)
            yield f"http://127.0.0.1:{front}/answers", f"http://127.0.0.1:{plain}/answers"
        finally:
            nginx.terminate()


class Backend(ThreadingHTTPServer):
    """Keeps each request as (path, headers, body), and answers 204 once `answering` is set."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.path, self.headers, body))
        self.server.answering.wait()
        with suppress(ConnectionError):
            self.send_response(204)
            self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass
