"""The forms for making the first administrator, signing in and out, and changing a password."""

import base64
import hashlib
from collections.abc import Callable

import flask
from flask_login import current_user
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import TooManyRequests
from werkzeug.urls import iri_to_uri
from werkzeug.wrappers import Response

from stook.components.ui.context import address
from stook.core.model.errors import StookError
from stook.core.workspace.accounts import SHORTEST_PASSWORD, People, Person, folded

from .attempts import Attempts
from .errors import forged
from .guard import wants_a_page
from .sessions import sign_in

# A form that is sent twice would find that the first has changed what it was meant for.
_SEND_ONCE = "onsubmit=e=>self.sent?e.preventDefault():sent=1;onpageshow=()=>sent=0"
SCRIPT_HASH = f"'sha256-{base64.b64encode(hashlib.sha256(_SEND_ONCE.encode()).digest()).decode()}'"


def blueprint(people: People) -> flask.Blueprint:
    routes = flask.Blueprint("login", __name__, template_folder="templates")
    attempts = Attempts(people)

    def verified(name: str, password: str, refusal: str) -> Person:
        attempts.count(name)
        if (person := people.verify(name, password)) is None:
            raise StookError(refusal)
        attempts.forgive(name)
        return person

    def returning() -> Person:
        password = _field("password") or _field("new")  # from a first form that is sent again
        return verified(_field("name"), password, "The name or password is wrong.")

    def first() -> Person:
        return people.add_first(_field("token"), _field("name"), _new_password())

    def renewed() -> Person:
        person = verified(current_user.name, _field("password"), "The current password is wrong.")
        return people.set_password(person.id, _new_password())

    def kind() -> str:
        if flask.request.endpoint == "login.password":
            return "password"
        return "login" if people.roster().people else "setup"

    @routes.route("/login", methods=["GET", "POST"])
    def login() -> Response:
        if flask.request.method == "GET" and current_user.is_authenticated:
            return _onward()
        return _form(form := kind(), returning if form == "login" else first, _onward)

    @routes.route("/password", methods=["GET", "POST"])
    def password() -> Response:
        if flask.session.pop("password_changed", False):
            return _page("changed")
        return _form("password", renewed, _confirmation)

    @routes.errorhandler(CSRFError)
    def out_of_date(error: CSRFError) -> Response:
        """Answer a form that a sign-in or sign-out in another tab has outdated."""
        if flask.request.endpoint == "login.logout":
            return forged(error)
        if current_user.is_authenticated and folded(current_user.name) == folded(_field("name")):
            return _onward()
        return _page(kind(), "This form was out of date, or cookies are off. Try again.", 400)

    @routes.post("/logout")
    def logout() -> Response:
        """Sign out on all of this person's browsers, so that a copied cookie is worthless too."""
        id = current_user.id
        flask.session.clear()
        people.end_sessions(id)
        return flask.redirect(flask.url_for(".login"))

    return routes


def _form(kind: str, identify: Callable[[], Person], then: Callable[[], Response]) -> Response:
    """Show a form or, when it comes back, sign in the person that it identifies."""
    if flask.request.method != "POST":
        return _page(kind)
    try:
        sign_in(identify())
    except StookError as error:
        return _page(kind, str(error), 400)
    except TooManyRequests as error:
        return _page(kind, str(error.description), 429)
    return then()


def _page(kind: str, problem: str = "", status: int = 200) -> Response:
    facts = {"shortest": SHORTEST_PASSWORD, "address": address, "script": _SEND_ONCE}
    page = flask.render_template("login.html", kind=kind, problem=problem, **facts)
    return flask.Response(page, status)


def _onward() -> Response:
    """Redirect to what was asked for. A file gets a page of its own, or the form would stay."""
    destination = _destination()
    if wants_a_page() and destination.startswith((address("download/"), address("export/"))):
        response = _page("file")
        response.headers["Refresh"] = f"0; url={iri_to_uri(destination)}"
        return response
    return flask.redirect(destination, 303)


def _confirmation() -> Response:
    flask.session["password_changed"] = True
    return flask.redirect(flask.url_for(".password"), 303)


def _field(name: str) -> str:
    return flask.request.form.get(name, "")


def _new_password() -> str:
    if _field("new") != _field("again"):
        raise StookError("The two passwords differ.")
    return _field("new")


def _destination() -> str:
    """The page that was asked for, unless a browser could read that as another site's address."""
    path = flask.request.args.get("next", "").removeprefix("/")
    return address(path if path.isprintable() and not path.startswith(("/", "\\")) else "")
