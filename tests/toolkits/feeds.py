"""Feeds on loopback, and a scripted reader of them."""

import json
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape
from zlib import crc32


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def rss(*items):
    """An item is its age in days, its title and its HTML."""
    entries = "".join(
        f"<item><guid>{escape(title)}</guid><title>{escape(title)}</title><link>https://widget.example/{n}</link>"
        f"<pubDate>{format_datetime(days_ago(age))}</pubDate><description>{escape(text)}</description></item>"
        for n, (age, title, text) in enumerate(items)
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>{entries}</channel></rss>'.encode()


def atom(*items):
    entries = "".join(
        f"<entry><id>urn:{escape(title)}</id><title>{escape(title)}</title><updated>{days_ago(age).isoformat()}"
        f'</updated><content type="html">{escape(text)}</content></entry>'
        for age, title, text in items
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Releases</title>{entries}</feed>'.encode()


class Site(ThreadingHTTPServer):
    """A page is bytes, or a status with headers and bytes, or a function of the handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.log = {}, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def put(self, path, page, host="127.0.0.1"):
        self.pages[path] = page
        return f"http://{host}:{self.server_port}{path}"

    def handle_error(self, request, client_address):
        pass


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        page = self.server.pages.get(self.path, (404, {}, b""))
        if callable(page):
            return page(self)
        if isinstance(page, bytes):
            tag = f'"{crc32(page)}"'
            page = (304, {}, b"") if self.headers["if-none-match"] == tag else (200, {"etag": tag}, page)
        status, headers, data = page
        self.server.log.append((self.path, status))
        self.send_response(status)
        for name, value in {"content-length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(data)


def each_line_a_claim(request):
    """It calls a claim the same as a known one that ends in the same word, rightly or not."""
    asked = json.loads(request.news)
    endings = {text.split()[-1]: id for id, text in asked["known_claims"].items()}
    lines = asked["item"]["text"].splitlines()
    claims = [{"claim": it, "quote": it, "same_as": endings.get(it.split()[-1], "")} for it in lines]
    return f'<think>Not {{"claims": []}}.</think>\n```json\n{json.dumps({"claims": claims})}\n```'
