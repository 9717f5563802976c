"""A team server's accounts, and the one place that decides who may change them."""

import functools
import json
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter
from werkzeug.security import check_password_hash, generate_password_hash

from stook.core.model.errors import NotFoundError, StookError
from stook.core.storage.files import read_if_there, write_atomically

NAME_LIMIT = 80
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 1000


def _token() -> str:
    return secrets.token_hex(16)


@dataclass
class Person:
    name: str
    password_hash: str
    admin: bool
    id: str = field(default_factory=_token)
    stamp: str = field(default_factory=_token)
    """A session holds it, so a new one ends all of this person's sessions."""

    def set_password(self, password: str) -> None:
        self.password_hash, self.stamp = _hashed(password), _token()


@dataclass
class Roster:
    people: list[Person] = field(default_factory=list)
    former: list[str] = field(default_factory=list)
    """The ids of people who were removed."""
    secret: str = field(default_factory=secrets.token_hex)
    """What sessions are signed with."""
    setup_token: str | None = field(default_factory=_token)
    """Makes the first administrator, and is gone from then on."""

    def by_id(self, id: str | None) -> Person:
        for person in self.people:
            if person.id == id:
                return person
        raise NotFoundError("There is no such person.")

    def named(self, name: str) -> Person | None:
        return next((p for p in self.people if folded(p.name) == folded(name)), None)

    def add(self, name: str, password: str, admin: bool) -> Person:
        name = " ".join(name.split())
        if not (0 < len(name) <= NAME_LIMIT and name.isprintable()):
            raise StookError(f"Give a name of 1 to {NAME_LIMIT} printable characters.")
        if self.named(name):
            raise StookError(f'There is already somebody named "{name}".')
        self.people.append(person := Person(name, _hashed(password), admin or not self.people))
        self.setup_token = None
        return person


_ROSTER = TypeAdapter(Roster)


@dataclass(frozen=True)
class People:
    root: Path
    user: str | None
    """None is whoever runs the program, who can read the files anyway."""

    def roster(self) -> Roster:
        """The stored accounts. A damaged file never passes for none, which would need no login."""
        if (data := read_if_there(file := self.root / "people.json")) is None:
            return Roster()
        with suppress(ValueError):
            roster = _ROSTER.validate_json(data)
            is_complete = _ROSTER.dump_python(roster) == json.loads(data)
            if is_complete and roster.secret and (roster.people or roster.setup_token):
                return roster
        raise StookError(
            f"{file} is damaged, so nobody can sign in. Restore it from a backup; or, with the "
            "server stopped, delete it and run `stook admin NAME` to start the accounts anew."
        )

    def prepare(self) -> Roster:
        """The roster, stored if it wasn't yet, so that all processes have the same secrets."""
        with self._changing() as roster:
            return roster

    def verify(self, name: str, password: str) -> Person | None:
        """The person with this name and password, if any. It takes as long for an unknown name."""
        person = self.roster().named(name)
        known = person.password_hash if person else _nobodys_hash()
        return person if check_password_hash(known, _normal(password)) else None

    def add_first(self, token: str, name: str, password: str) -> Person:
        with self._changing() as roster:
            expected = roster.setup_token or ""
            if not expected or not secrets.compare_digest(
                token.strip().encode(), expected.encode()
            ):
                raise StookError("That is not the token in the server's log.")
            return roster.add(name, password, admin=True)

    def add(self, name: str, password: str, admin: bool = False) -> Person:
        """Add an account. The first is an administrator's in any case."""
        with self._changing() as roster:
            self._require_admin(roster)
            return roster.add(name, password, admin)

    def appoint(self, name: str, password: str) -> Person:
        """Make somebody an administrator with this password, whether or not they are known."""
        with self._changing() as roster:
            self._require_admin(roster)
            person = roster.named(name) or roster.add(name, password, admin=True)
            person.admin = True
            person.set_password(password)
            return person

    def remove(self, id: str) -> Person:
        """Remove an account. What it owned passes to the administrators."""
        with self._changing() as roster:
            self._require_admin(roster)
            roster.people.remove(person := roster.by_id(id))
            roster.former.append(id)
            if not any(person.admin for person in roster.people):
                raise StookError("The last administrator can't be removed. Add another first.")
            return person

    def set_password(self, id: str, password: str) -> Person:
        """Give somebody a new password, without the old one, which they may have forgotten."""
        with self._changing() as roster:
            self._require_admin(roster)
            (person := roster.by_id(id)).set_password(password)
            return person

    def end_sessions(self, id: str) -> None:
        with self._changing() as roster:
            self._require_admin(roster)
            roster.by_id(id).stamp = _token()

    def _require_admin(self, roster: Roster) -> None:
        if self.user is not None and not roster.by_id(self.user).admin:
            raise StookError("Only an administrator can do that.")

    @contextmanager
    def _changing(self) -> Iterator[Roster]:
        file = self.root / "people.json"
        with FileLock(self.root / "lock"):
            yield (roster := self.roster())
            if (data := _ROSTER.dump_json(roster, indent=1)) != read_if_there(file):
                write_atomically(file, data)


def folded(name: str) -> str:
    """A name as it is compared, whatever its capitals and spaces."""
    return " ".join(_normal(name).casefold().split())


def _normal(text: str) -> str:
    """Text in one Unicode form, since keyboards differ in how they compose an accent."""
    return unicodedata.normalize("NFKC", text)


def _hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise StookError(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters.")
    return generate_password_hash(_normal(password))


@functools.cache
def _nobodys_hash() -> str:
    return _hashed(_token())
