"""The one download that a step makes itself: a pinned package's page on its index."""

import http.server
import threading

from mcp_admin.install.steps import uv
from mcp_admin.install.steps.order import Order


def test_a_redirect_takes_the_proxys_password_only_to_the_proxy(monkeypatch):
    heard = {}

    class ProxyAndServer(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            heard[self.path] = "Proxy-Authorization" in self.headers
            self.send_response(302 if self.path in redirects else 200)
            self.send_header("Location", redirects.get(self.path, ""))
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), ProxyAndServer) as server:
        address = f"127.0.0.1:{server.server_port}"
        redirects = {"http://index.test/": "http://other.test/", "http://other.test/": f"http://{address}/direct"}
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            uv.links_on_page("http://index.test/", Order(proxies={"http_proxy": f"http://user:sesame@{address}"}))
        finally:
            server.shutdown()
    assert heard == {"http://index.test/": True, "http://other.test/": True, "/direct": False}
