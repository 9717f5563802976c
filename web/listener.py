"""The HTTP server behind `stook serve`: waitress, which runs on Windows too."""

import socket
from typing import Any
from wsgiref.types import WSGIApplication

import waitress
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser, ParsingError
from werkzeug.test import Client

from stook.core.model.errors import StookError
from stook.core.workspace.uploads import SIZE_LIMIT

from .upload import BODY_LIMIT


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        everywhere = host == "::" and socket.has_dualstack_ipv6()
        return socket.create_server((host, port), family=family, dualstack_ipv6=everywhere)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise StookError(
            f"Stook can't listen on {host}, port {port}: {cause}. If it is running already, use "
            "that one; otherwise choose another --host or --port (0 takes a free one)."
        ) from error


def url_of(listening: socket.socket) -> str:
    host, port = listening.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_server(app: WSGIApplication, listening: socket.socket) -> Any:
    """waitress stores a request's whole body before the app sees it, so ask the app first."""

    class Parser(HTTPRequestParser):  # type: ignore[misc]
        client = ""

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.chunked or (self.content_length > BODY_LIMIT and not self._is_welcome()):
                self.expect_continue = False
                raise ParsingError("Stook takes no request of this size from you.")

        def _is_welcome(self) -> bool:
            environ = {f"HTTP_{name}": value for name, value in self.headers.items()}
            environ |= {"REMOTE_ADDR": self.client, "PATH_INFO": self.path}
            question = {"query_string": {"size": self.content_length}, "environ_overrides": environ}
            return Client(app, use_cookies=False).get(**question).status_code == 204

    class Channel(HTTPChannel):  # type: ignore[misc]
        def parser_class(self, adjustments: object) -> Parser:
            parser = Parser(adjustments)
            parser.client = self.addr[0]
            return parser

    server = waitress.create_server(
        app,
        sockets=[listening],
        threads=16,
        connection_limit=400,
        recv_bytes=2**18,
        max_request_body_size=SIZE_LIMIT + 1,
        clear_untrusted_proxy_headers=False,  # the guard and `served_at` read them
    )
    server.channel_class = Channel
    return server
