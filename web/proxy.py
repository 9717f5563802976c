"""Life behind a reverse proxy. The public address is a setting, so no header can falsify it."""

from collections.abc import Iterable
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix


def prefix_of(url: str) -> str:
    return unquote(urlsplit(url).path, "latin-1").rstrip("/")


def served_at(url: str, app: WSGIApplication) -> WSGIApplication:
    """The app as served at `url` by a proxy, which may strip the path prefix or pass it on."""
    public, prefix = urlsplit(url), prefix_of(url)

    def proxied(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")
        if f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix)
        environ |= {"wsgi.url_scheme": public.scheme, "HTTP_HOST": public.netloc}
        environ |= {"SCRIPT_NAME": prefix, "PATH_INFO": path or "/"}
        return app(environ, start_response)

    return ProxyFix(proxied, x_for=1, x_proto=0)
