"""The forms for making the first administrator, signing in and out, and changing a password."""

from collections.abc import Callable

import flask
from flask_login import current_user
from werkzeug.exceptions import TooManyRequests
from werkzeug.wrappers import Response

from ..components.context import address
from ..core.errors import StookError
from ..core.people import SHORTEST_PASSWORD, People, Person
from .attempts import Attempts
from .sessions import sign_in


def blueprint(people: People) -> flask.Blueprint:
    routes = flask.Blueprint("login", __name__, template_folder="templates")
    attempts = Attempts(people.root / "attempts")

    def verified(name: str, password: str, refusal: str) -> Person:
        attempts.count(name)
        if (person := people.verify(name, password)) is None:
            raise StookError(refusal)
        attempts.forgive(name)
        return person

    def returning() -> Person:
        return verified(_field("name"), _field("password"), "The name or password is wrong.")

    def first() -> Person:
        return people.add_first(_field("token"), _field("name"), _new_password())

    def renewed() -> Person:
        person = verified(current_user.name, _field("password"), "The current password is wrong.")
        return people.set_password(person.id, _new_password())

    @routes.route("/login", methods=["GET", "POST"])
    def login() -> Response:
        if flask.request.method == "GET" and current_user.is_authenticated:
            return flask.redirect(_destination())
        return _form("login", returning) if people.roster().people else _form("setup", first)

    @routes.route("/password", methods=["GET", "POST"])
    def password() -> Response:
        return _form("password", renewed)

    @routes.post("/logout")
    def logout() -> Response:
        """On all of this person's browsers, so that a copied cookie is worthless too."""
        id = current_user.id
        flask.session.clear()
        people.end_sessions(id)
        return flask.redirect(flask.url_for(".login"))

    return routes


def _form(kind: str, identify: Callable[[], Person]) -> Response:
    """Show a form or, when it comes back, sign in the person that it identifies."""
    problem, status = "", 200
    if flask.request.method == "POST":
        try:
            sign_in(identify())
            return flask.redirect(_destination(), 303)
        except StookError as error:
            problem, status = str(error), 400
        except TooManyRequests as error:
            problem, status = str(error.description), 429
    page = flask.render_template(
        "login.html", kind=kind, problem=problem, shortest=SHORTEST_PASSWORD, address=address
    )
    return flask.Response(page, status)


def _field(name: str) -> str:
    return flask.request.form.get(name, "")


def _new_password() -> str:
    if _field("new") != _field("again"):
        raise StookError("The two passwords differ.")
    return _field("new")


def _destination() -> str:
    """The page that was asked for. Nothing that a browser could read as another site's address."""
    path = flask.request.args.get("next", "").removeprefix("/")
    return address(path if path.isprintable() and not path.startswith(("/", "\\")) else "")
