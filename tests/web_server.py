"""A web server on loopback, with a page for each thing that a server can do to a client."""

import gzip
import re
import threading
import time
import zlib
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

DIGITS = b"0123456789"


class Pages(BaseHTTPRequestHandler):
    """/NAME/ANYTHING?a=b is answered by page_NAME(a="b"), and any other path by an echo of the request."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        self.close_connection = True
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        url = urlsplit(self.path)
        page = getattr(self, "page_" + url.path.split("/")[1], None)
        with suppress(OSError):
            page(**dict(parse_qsl(url.query))) if page else self.reply(self.echo())

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *arguments):
        pass

    def echo(self):
        """The request, without what differs between two clients that ask the same."""
        lines = sorted(f"{name}: {value}" for name, value in self.headers.items() if name != "Connection")
        text = "\n".join([f"{self.command} {self.path}", *lines, "", ""]).encode("latin-1") + self.body
        return re.sub(rb"-{24}[0-9a-f]{16}", b"BOUNDARY", re.sub(rb"(curl|Wget)/.*", rb"\1", text))

    def reply(self, body=b"", status=200, headers=(), length=None):
        self.send_response_only(int(status))
        for name, value in [*headers, ("Content-Length", len(body) if length is None else length)]:
            self.send_header(name, value)
        self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def page_hello(self):
        self.reply(b"hello\n", headers=[("Content-Type", "text/plain")])

    def page_bytes(self):
        self.reply(b"\xef\xbb\xbfcaf\xc3\xa9\r\n" + bytes(range(256)))

    def page_status(self, code, body="sorry\n"):
        self.reply(b"" if code == "204" else body.encode(), code)

    def page_redirect(self, to, code=302):
        self.reply(b"moved\n", code, [("Location", to)])

    def page_loop(self):
        self.page_redirect("/loop")

    def page_header(self, name, value):
        self.reply(b"body\n", headers=[(name, value)])

    def page_login(self):
        self.reply(b"", 302, [("Set-Cookie", "id=7; Path=/"), ("Set-Cookie", "far=1; Path=/far"), ("Location", "/")])

    def page_private(self):
        if "Authorization" in self.headers:
            self.reply(self.headers["Authorization"].encode())
        else:
            self.reply(b"", 401, [("WWW-Authenticate", 'Basic realm="test"')])

    def page_digits(self):
        first, _, last = self.headers.get("Range", "").removeprefix("bytes=").partition("-")
        part = DIGITS[int(first or 0) : int(last or 9) + 1]
        extent = f"bytes {first}-{last or 9}/10" if part else "bytes */10"
        self.reply(part, 200 if not first else 206 if part else 416, [("Content-Range", extent)] if first else [])

    def page_packed(self, how="gzip", zeros=0, drop=0):
        data = bytes(int(zeros)) or self.body or b"unpacked\n"
        packed = (
            gzip.compress(data, mtime=0) if how == "gzip" else zlib.compress(data, wbits=-15 if how == "bare" else 15)
        )
        self.reply(packed[: len(packed) - int(drop)], headers=[("Content-Encoding", how.replace("bare", "deflate"))])

    def page_flaky(self, id):
        """Fails on every other request."""
        self.server.visits[id] += 1
        self.reply(b"", 503) if self.server.visits[id] % 2 else self.reply(b"at last\n")

    def page_cut(self):
        """Hangs up halfway, unless it is asked for a range."""
        self.page_digits() if "Range" in self.headers else self.reply(DIGITS[:4], length=10)

    def page_raw(self, text=""):
        self.wfile.write(text.encode())

    def page_pieces(self):
        """Echoes the request a byte to a chunk."""
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        self.wfile.write(b"".join(b"1\r\n%c\r\n" % byte for byte in self.echo()) + b"0\r\n\r\n")

    def page_drip(self, part="body"):
        """Never ends."""
        self.wfile.write(b"HTTP/1.1 200 OK\r\n" + (b"\r\n" if part == "body" else b"X-Slow: "))
        while True:
            self.wfile.write(b".")
            time.sleep(0.01)

    def page_silent(self):
        self.rfile.read(1)


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, pages=Pages, tls=None):
        super().__init__(("127.0.0.1", 0), pages)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.requests = []
        self.visits = Counter()


@contextmanager
def serving(**arguments):
    with Server(**arguments) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
