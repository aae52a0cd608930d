#!/usr/bin/python3
"""A stand-in for Open-Meteo's /v1/forecast. Its weather is made up, and its replies say so.

usage: open-meteo.py CERT KEY [PORT]

Serves HTTPS on port 443 of every address, IPv4 and IPv6; with PORT, on 127.0.0.1 only.
It knows part of the real API and refuses the rest, so a misspelt query fails a test.

At latitude -89 the longitude picks a fault:

    1  HTTP 400 with a reason          5  the connection closes with no reply
    2  HTTP 500 with an HTML body      6  no reply for a minute
    3  HTTP 200 that is not JSON       7  a redirect to a good forecast
    4  a forecast of 1 MiB             8  HTTP 200 with JSON that is no forecast
"""

import contextlib
import datetime
import http.server
import json
import socket
import socketserver
import ssl
import sys
import time
import urllib.parse

LABEL = "STAND-IN for Open-Meteo: this weather is made up"
FAULT_LATITUDE = -89
PARAMETERS = {"latitude", "longitude", "current", "daily", "timezone"}

# Variable: (unit, made-up value).
VARIABLES = {
    "current": {
        "temperature_2m": ("°C", 18.3),
        "relative_humidity_2m": ("%", 60),
        "precipitation": ("mm", 0.0),
        "weather_code": ("wmo code", 2),
        "wind_speed_10m": ("km/h", 11.2),
    },
    "daily": {
        "temperature_2m_max": ("°C", 21.4),
        "temperature_2m_min": ("°C", 12.1),
        "precipitation_sum": ("mm", 0.4),
        "weather_code": ("wmo code", 3),
    },
}


class BadQuery(Exception):
    """The reason for an HTTP 400."""


def degrees(query, name, limit):
    try:
        value = float(query[name])
    except (KeyError, ValueError):
        raise BadQuery(f"{name} must be given as a number") from None
    if not -limit <= value <= limit:
        raise BadQuery(f"{name} must be from -{limit} to {limit}")
    return value


def forecast(query):
    if unknown := sorted(query.keys() - PARAMETERS):
        raise BadQuery(f"unknown parameter {unknown[0]}")
    if query.get("timezone", "GMT") not in ("auto", "GMT", "UTC"):
        raise BadQuery("unknown timezone")
    reply = {
        "stand_in": LABEL,
        "latitude": degrees(query, "latitude", 90),
        "longitude": degrees(query, "longitude", 180),
        "utc_offset_seconds": 0,
        "timezone": "GMT",
    }
    now = datetime.datetime.now(datetime.timezone.utc)
    days = [str(now.date() + datetime.timedelta(days=n)) for n in range(7)]
    for section, known in VARIABLES.items():
        if section not in query:
            continue
        daily = section == "daily"
        units = reply[f"{section}_units"] = {"time": "iso8601"}
        values = reply[section] = {"time": days if daily else f"{now:%Y-%m-%dT%H:00}"}
        for name in query[section].split(","):
            if name not in known:
                raise BadQuery(f"unknown {section} variable {name}")
            units[name], value = known[name]
            values[name] = [value] * len(days) if daily else value
    return reply


class Handler(http.server.BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        if url.path != "/v1/forecast":
            self.refuse(404, "no such path")
            return
        try:
            reply = forecast(dict(urllib.parse.parse_qsl(url.query, keep_blank_values=True)))
        except BadQuery as error:
            self.refuse(400, error)
            return
        match reply["longitude"] if reply["latitude"] == FAULT_LATITUDE else None:
            case 1:
                self.refuse(400, "refused on purpose")
            case 2:
                self.send(500, f"<h1>{LABEL}</h1>", "text/html")
            case 3:
                self.send(200, LABEL, "text/plain")
            case 4:
                self.send(200, json.dumps(reply | {"padding": "x" * 2**20}))
            case 5:
                pass
            case 6:
                time.sleep(60)
            case 7:
                good = "/v1/forecast?latitude=0&longitude=0&current=weather_code"
                self.send(302, "", Location=good)
            case 8:
                self.send(200, json.dumps({"stand_in": LABEL}))
            case _:
                self.send(200, json.dumps(reply, ensure_ascii=False))

    def refuse(self, status, reason):
        self.send(status, json.dumps({"error": True, "reason": f"{reason} (stand-in)"}))

    def send(self, status, text, media_type="application/json", **headers):
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Keeps requests out of the tests' output."""


# Not http.server's class: that looks up its own name in DNS, which may not be up yet.
class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, address, tls):
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.tls = tls
        super().__init__(address, Handler)

    def server_bind(self):
        if self.address_family == socket.AF_INET6:
            self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        super().server_bind()

    def finish_request(self, request, client_address):
        # The handshake runs in the connection's thread, so a silent client blocks nobody.
        # Reachability probes hang up early, which is no error here.
        request.settimeout(Handler.timeout)
        with contextlib.suppress(OSError), self.tls.wrap_socket(request, server_side=True) as conn:
            super().finish_request(conn, client_address)


def main():
    if len(sys.argv) not in (3, 4):
        sys.exit("usage: open-meteo.py CERT KEY [PORT]")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(sys.argv[1], sys.argv[2])
    address = ("127.0.0.1", int(sys.argv[3])) if len(sys.argv) == 4 else ("::", 443)
    Server(address, tls).serve_forever()


if __name__ == "__main__":
    main()
