"""Who is asking: a signed cookie names them, and a token shows that the page is Stook's own."""

from dataclasses import dataclass
from datetime import timedelta

import flask
from flask.sessions import SecureCookieSessionInterface
from flask_login import LoginManager, UserMixin, login_user
from flask_wtf.csrf import CSRFProtect, generate_csrf

from stook.core.workspace.accounts import People, Person

LIFETIME = timedelta(days=14)


@dataclass(eq=False)
class Account(UserMixin):  # type: ignore[misc]
    id: str
    name: str
    stamp: str
    inherits: tuple[str | None, ...] = ()

    def get_id(self) -> str:
        return self.stamp


class _Cookies(SecureCookieSessionInterface):
    """Cookies stay under the app's path prefix, and on HTTPS if they were given over it."""

    def get_cookie_path(self, app: flask.Flask) -> str:
        return flask.request.root_path or "/"

    def get_cookie_secure(self, app: flask.Flask) -> bool:
        return flask.request.is_secure


def recognise_people(server: flask.Flask, people: People) -> None:
    server.session_interface = _Cookies()
    server.config.update(
        SECRET_KEY=people.prepare().secret,
        SESSION_COOKIE_NAME="stook_session",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=LIFETIME,
        SESSION_PROTECTION=None,  # it would tie a session to a laptop's changing address
    )

    def account(stamp: str) -> Account | None:
        roster = people.roster()
        for person in roster.people:
            if person.stamp == stamp:
                inherits = (None, *roster.former) if person.admin else ()
                return Account(person.id, person.name, stamp, inherits)
        return None

    LoginManager(server).user_loader(account)


def sign_in(person: Person) -> None:
    flask.session.clear()
    flask.session.permanent = True
    login_user(Account(person.id, person.name, person.stamp))


def refuse_forgeries(server: flask.Flask) -> None:
    """Require a token with every request that changes something. Dash takes it from a cookie."""
    server.config["WTF_CSRF_TIME_LIMIT"] = None  # it lasts as long as the session
    CSRFProtect(server)

    @server.after_request
    def hand_out_token(response: flask.Response) -> flask.Response:
        is_page = response.mimetype == "text/html" and response.status_code == 200
        if is_page or flask.session.modified:  # a new session needs a new token in every tab
            response.set_cookie(
                "_csrf_token",
                generate_csrf(),
                LIFETIME,
                path=server.session_interface.get_cookie_path(server),
                secure=flask.request.is_secure,
                samesite="Lax",
            )
        return response
