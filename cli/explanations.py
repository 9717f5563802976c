"""Each of `stook explain`'s tables with its findings. The command loads this only when it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import pandas as pd

from stook.components.text.explain import groups, models, sources
from stook.components.text.explain.phrases import Subject, difference_unit
from stook.components.text.explain.response import about_change, about_response
from stook.core.compute.work import Work
from stook.core.energy.comparison import compare, usual_time
from stook.core.energy.coverage import coverages, without_sparse
from stook.core.energy.distances import ComparisonSpec, Distances
from stook.core.energy.observed import ErrorModel
from stook.core.explain.change import baselines, change
from stook.core.explain.drivers import drivers
from stook.core.explain.errors import across_variables
from stook.core.explain.groups import branches, separation
from stook.core.explain.response import response
from stook.core.explain.statistics.attributes import condition_names
from stook.core.explain.traits import traits_explaining
from stook.core.explain.variation import variation
from stook.core.explain.versions import versions
from stook.core.model.block import OBSERVED
from stook.core.model.errors import Remedy, StookError
from stook.core.model.studies.levels import name_among
from stook.core.storage.study import Study

R = TypeVar("R")
Explained: TypeAlias = tuple[pd.DataFrame, list[str]]


@dataclass(frozen=True)
class Request:
    study: Study
    spec: ComparisonSpec
    against: str | None
    work: Work

    @staticmethod
    def of(
        study: Study,
        name: str,
        day: int | None,
        errors: ErrorModel,
        against: str | None,
        work: Work,
    ) -> "Request":
        variable = study.variable(name_among(name, study.variables) or name)
        if day is not None and not variable.clock:
            raise StookError(f'"{variable.name}" has no daily values, and so no day {day}.')
        when = usual_time(variable) if day is None else day
        return Request(
            study, ComparisonSpec((variable.name,), when, study.models, errors), against, work
        )

    @property
    def subject(self) -> Subject:
        return Subject.of(self.study, self.spec.variables[0], self.spec.when)

    def result(self, function: Callable[..., R], *more: object) -> R:
        return function(self.study, self.spec, *more, work=self.work)

    def distances(self) -> tuple[Distances, list[str]]:
        """The pooled distances, and a note on any models that they lack."""
        spec = without_sparse(self.spec, self.result(coverages, None))
        found = compare(self.study, spec, work=self.work).pooled()
        if len(found.models) < 2:
            raise StookError("It takes two models that have values in the same cases.")
        return found, groups.about_left_out(self.spec.models, found.models)


def _groups(request: Request) -> Explained:
    distances, notes = request.distances()
    split = next(iter(branches(distances)))
    found, sides = (
        request.result(separation, split),
        groups.side_names(split, len(distances.models), 30),
    )
    table = found.conditions.rename(columns={"p": "p_adjusted"})
    return table, [*groups.about_separation(found, sides, request.subject), *notes]


def _response(request: Request) -> Explained:
    if request.against is None:
        names = {name: name for name in condition_names(request.study.design)[:8]}
        raise StookError(
            "A response needs a covariate or factor.", Remedy("Name one", "against", names, "NAME")
        )
    found = request.result(response, request.against)
    return found.table, about_response(found, request.subject)


def _change(request: Request) -> Explained:
    if (baseline := request.study.operations.baseline) is None:
        likely = next(map(str, baselines(request.study.design)), "scenario=historical")
        raise StookError("A change needs a baseline.", Remedy("Name it", "baseline", {}, likely))
    found = request.result(change)
    said = about_change(found, found.levels["level"].iloc[-1], baseline, request.subject)
    return found.table().query("model != @name", local_dict={"name": OBSERVED}), said


def _sources(request: Request) -> Explained:
    shares = request.result(variation).iloc[0]
    table = shares.rename_axis("source").reset_index(name="share")
    return table, sources.about_sources(shares, request.subject)


def _parameters(request: Request) -> Explained:
    found = request.result(drivers)
    names = list(found.shares["model"].unique())
    said = sources.about_drivers(found.shares, names[0], request.subject)
    said += [line for name in names for line in sources.about_constraints(found.constraints, name)]
    said += sources.about_limits(request.study.design, request.subject)
    constrained = found.constraints[["model", "parameter", "constrained"]]
    return found.shares.merge(constrained, "left", ["model", "parameter"]), said


def _traits(request: Request) -> Explained:
    if not request.study.design.traits:
        remedy = Remedy("Add a table with a row for each model", "models", {}, "FILE")
        raise StookError("The models have no traits, such as a family.", remedy)
    distances, notes = request.distances()
    tests = traits_explaining(request.study, distances, work=request.work)
    return tests, [*models.about_traits(tests, request.subject), *notes]


def _versions(request: Request) -> Explained:
    found = request.result(versions)
    return found.pairs, models.about_versions(found, request.subject)


def _errors(request: Request) -> Explained:
    study, (name,) = request.study, request.spec.variables
    found = across_variables(study, name, study.models, request.spec.errors, work=request.work)
    units = {each.name: difference_unit(each.unit) for each in study.variables.values()}
    return found.errors, models.about_errors(found, name, units)


TABLES: dict[str, Callable[[Request], Explained]] = {
    "groups": _groups,
    "response": _response,
    "change": _change,
    "sources": _sources,
    "parameters": _parameters,
    "traits": _traits,
    "versions": _versions,
    "errors": _errors,
}
