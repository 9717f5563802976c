"""Factors, covariates, parameters and traits, from columns, tables and paths."""

from pathlib import Path

import pytest

from stook.core.importing.study import Rule
from stook.core.importing.study.changes import described
from stook.core.readers.sheet import Column

FAULTS = Path(__file__).parents[2] / "fixtures" / "faults" / "factors"
CLIMATE, NITROGEN, PARAMETERS = (
    (FAULTS / f"{name}.csv").read_text() for name in ("climate", "nitrogen", "parameters")
)
TWO = "model,case,member,yield\nA,X,1,3\nA,X,2,4\nB,X,1,5\nB,X,2,6\n"
SCENARIOS = "model,gcm,scenario,site,year,yield\n" + "".join(
    f"{model},{gcm},{scenario},X,2020,{at + len(gcm)}\n"
    for model in "AB"
    for gcm in ("GFDL", "MPI")
    for at, scenario in enumerate(("historical", "ssp585"))
)


def roles(result, group=0):
    return {column.name: column.role for column in result.report.groups[group].columns}


def observed(result):
    return [row.split("|")[1] for row in result.rows if row.startswith("observed")]


def test_columns_that_tell_conflicting_rows_apart_are_factors(imported):
    climate, nitrogen = imported(CLIMATE), imported(NITROGEN)
    assert climate.design.factors == ("site", "year", "gcm", "ssp")
    assert climate.design.cases["ssp"].cat.categories.tolist() == [126, 585]
    assert climate.rows[:2] == ["A|X 2050 GFDL 126|yield|4", "A|X 2050 GFDL 585|yield|3"]
    assert nitrogen.rows[:2] == ["A|X 2020 0|yield|3", "A|X 2020 100|yield|5"]
    assert roles(nitrogen)["N_rate"] == "factor"


def test_a_factor_may_have_any_name_and_differ_only_between_files(imported):
    table = "model,case,dose,yield\nA,X,{0},3.{0}\nB,X,{0},4.{0}\n"
    result = imported({"a.csv": table.format(5), "b.csv": table.format(25)})
    assert result.design.labels().tolist() == ["X 5", "X 25"]
    assert result.design.factors == ("base case", "dose")


def test_a_label_stays_as_it_is_if_no_rows_conflict(imported):
    result = imported("model,site,year,gcm,lat,lon,yield\nA,X,2020,G,49,8,3\nB,X,2020,G,49,8,4\n")
    assert result.rows == ["A|X 2020|yield|3", "B|X 2020|yield|4"]
    assert result.design.cases[["gcm", "lat", "lon"]].iloc[0].tolist() == ["G", 49, 8]


@pytest.mark.parametrize(
    "table",
    [
        "model,case,yield,LN\nA,X,3,11\nA,X,4,12\nB,X,5,11\nA,Y,3,11\nB,Y,4,12",
        "model,case,yield,LN\nA,X,3,11\nA,X,4,12",
        "model,case,yield,LN\nA,X,3,11\nA,X,4,12\nB,X,5,13\nB,X,6,14",
        "model,case,yield,height\nA,X,3,80\nA,X,4,90\nB,X,5,80\nB,X,6,90",
        "model,case,yield,label\nA,X,3,old\nA,X,4,new\nB,X,5,old",
        "model,case,id,yield\nA,X,1,3\nA,X,2,4",
        "model,case,gcm,yield\nA,X,G,3\nA,X,H,4\nA,X,H,5",
    ],
)
def test_a_real_conflict_is_refused_though_a_result_differs_with_it(refusal, table):
    assert 'the yield of "A"' in refusal(table)


def test_a_column_that_counts_replicates_numbers_members(imported):
    result = imported("model,case,seed,yield\nA,X,1,3\nA,X,2,4\nB,X,1,5\nB,X,2,6")
    assert (result.design.factors, result.study.most_members) == ((), {"A": 2, "B": 2})


@pytest.mark.parametrize("variables", [(), ["yield"]])
def test_what_is_constant_in_each_run_is_a_parameter(imported, variables):
    result = imported(PARAMETERS, variables=variables)
    assert list(result.study.variables) == ["yield"]
    assert result.design.members.to_numpy().tolist() == [
        ["A", "1", 10, 20], ["A", "2", 12, 25], ["B", "1", 11, 21], ["B", "2", 13, 22],
    ]  # fmt: skip
    assert roles(result)["P1V"] == "parameter"


@pytest.mark.parametrize(
    "rows",
    [
        "A,X,1,11,3\nA,X,2,12,4\nB,X,1,13,5\nB,X,2,14,6",  # one case
        "A,X,1,11,3\nA,X,2,12,4\nA,Y,1,11,5\nA,Y,2,12,6",  # as rounding would give
        "A,X,1,0,3\nB,X,1,0,4\nA,Y,1,0,5\nB,Y,1,0,6\nA,Z,1,0,5\nB,Z,1,0,6",
        "A,X,1,11,3\nA,X,2,11,4\nA,Y,1,12,5\nA,Y,2,12,6\nA,Z,1,13,5\nA,Z,2,13,6",  # one model
    ],
)
def test_a_result_that_happens_to_repeat_stays_a_variable(imported, rows):
    assert list(imported(f"model,case,member,LN,yield\n{rows}").study.variables) == ["yield", "LN"]


def test_what_all_models_agree_on_is_a_covariate_and_a_models_name_a_trait(imported):
    rows = [
        f"{model},{family},{case},{heat},{at + heat / 10}"
        for at, (model, family) in enumerate(zip("ABC", ("DSSAT", "DSSAT", "EPIC"), strict=True))
        for case, heat in zip("XYZ", (14.5, 18.2, 21), strict=True)
    ]
    design = imported("\n".join(["model,family,case,tmean,yield", *rows])).design
    assert design.cases["tmean"].tolist() == [14.5, 18.2, 21]
    assert design.models["family"].to_dict() == {"A": "DSSAT", "B": "DSSAT", "C": "EPIC"}


def test_a_mapping_overrides_every_guessed_role(imported, refusal):
    as_value = Rule(columns=(Column("P1V", "value"),))
    assert list(imported(PARAMETERS, tables=(as_value,)).study.variables) == ["yield", "P1V"]
    stated = Rule(columns=(Column("k", "parameter"),))
    one_case = imported("model,member,k,yield\nA,1,7,3\nA,2,8,4", tables=(stated,))
    assert one_case.design.members["k"].tolist() == [7, 8]
    describing = Rule(columns=(Column("N_rate", "covariate"),))
    assert "is 5 here, but 3" in refusal(NITROGEN, tables=(describing,))
    wrong = Rule(columns=(Column("G1", "trait"),))
    assert '"G1" is no trait, since' in refusal(PARAMETERS, tables=(wrong,))


def test_tables_of_members_and_models_are_recognised_beside_the_runs(imported):
    files = {
        "a.csv": "model,family,layers\na,DSSAT,9\nB,APSIM,4\nC,EPIC,1",
        "b.csv": "member,RUE\n1,2.5\n2,3",
        "runs.csv": TWO,
    }
    result = imported(files)
    assert list(result.study.variables) == ["yield"]
    assert result.design.models.to_dict("list") == {"family": ["DSSAT", "APSIM"], "layers": [9, 4]}
    assert result.design.members["RUE"].tolist() == [2.5, 3, 2.5, 3]
    assert 'No simulation has the models "C"' in result.remarks


def test_in_a_table_of_cases_repeating_levels_are_factors(imported):
    runs = "model,case,yield\n" + "".join(f"A,{case},3\n" for case in "WXYZ")
    cases = (
        "case,heating,sowing_number,rain,use\nW,on,1,400,calibration\nX,off,1,400,calibration\n"
        "Y,on,2,380,evaluation\nZ,off,3,380,evaluation"
    )
    result = imported({"cases.csv": cases, "runs.csv": runs})
    assert result.design.factors == ("heating", "sowing_number")
    assert result.design.labels().tolist() == [*"WXYZ"]
    assert roles(result, 1)["heating"] == "factor"


def test_a_row_of_covariates_holds_for_every_case_that_agrees_with_it(imported):
    files = {
        "runs.csv": CLIMATE,
        "sites.csv": "site,clay\nX,0.3",
        "z.csv": "GCM,ECS\nGFDL,2.6\nMPI,3.1",
    }
    cases = imported(files).design.cases
    assert cases[["clay", "ECS"]].to_numpy().tolist() == [[0.3, 2.6]] * 2 + [[0.3, 3.1]] * 2


@pytest.mark.parametrize("seen", ["site,year,yield\nX,2020,4", "case,yield\nx 2020,4"])
def test_observations_belong_to_the_past_under_every_climate_model(imported, seen):
    assert observed(imported(SCENARIOS, seen)) == [
        "X 2020 historical GFDL",
        "X 2020 historical MPI",
    ]


def test_observations_among_the_runs_may_leave_a_factor_blank(imported):
    table = SCENARIOS.replace("scenario", "ssp") + "observed,,,X,2020,4"
    assert observed(imported(table)) == ["X 2020 GFDL historical", "X 2020 MPI historical"]


def test_observations_match_no_future_and_no_treatment_that_they_leave_unsaid(imported):
    future = imported(CLIMATE, "site,year,yield\nX,2050,4")
    unsaid = imported(NITROGEN, "site,year,yield\nX,2020,4")
    assert (future.report.matched, unsaid.report.matched) == (0, 0)
    assert 'which "N_rate"' in unsaid.remarks
    said = imported(NITROGEN, "N rate,site,year,yield\n100.0,X,2020,4")
    assert (observed(said), said.report.matched) == (["X 2020 100"], 1)


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("{gcm}/{ssp}/{model}.csv", None),
        ("{model}_{gcm}_{ssp}.csv", None),
        ("gcm={gcm}/ssp={ssp}/model={model}/part.csv", None),
        ("{model}/{ssp}.{gcm}.csv", "{model}/{ssp}.{gcm}.csv"),
    ],
)
def test_paths_tell_factors(imported, path, names):
    files = {
        path.format(model=model, gcm=gcm, ssp=ssp): f"site,year,yield\nX,2050,{ssp[-1]}"
        for model in ("One", "Two")
        for gcm in ("GFDL-ESM4", "MIROC6")
        for ssp in ("ssp126", "ssp585")
    }
    result = imported(files, tables=(Rule(names=names),))
    assert result.study.models == ("One", "Two")
    levels = sorted(result.design.levels(factor) for factor in result.design.factors[2:])
    assert levels == [["GFDL-ESM4", "MIROC6"], ["ssp126", "ssp585"]]
    assert len(result.rows) == 8


def test_the_preview_names_the_missing_combinations(imported):
    outline = imported(CLIMATE.removesuffix("B,MPI,585,X,2050,4.2\n")).report.design
    assert (outline.present, outline.possible) == (7, 8)
    assert outline.gaps == ("model B, gcm MPI: no ssp 585",)


def test_runs_and_attributes_can_be_added_to_a_study_with_factors(imported):
    base = imported(NITROGEN).study
    files = {
        "c.csv": "model,site,year,N_rate,yield\nC,X,2020,100,6",
        "t.csv": "model,family\nA,CERES",
    }
    result = imported(files, base=base)
    assert result.rows[-1] == "C|X 2020 100|yield|6"
    assert described(result.report.changes) == [
        'Adds 1 value of "C": "yield" in "X 2020 100".',
        'Adds 1 trait: "family" of "A".',
        "Replaces and removes nothing.",
    ]
    again = imported("site,year,N_rate,yield,sd\nX,2020,0,3,1", base=result.study)
    assert (again.report.matched, again.design.models["family"]["A"]) == (1, "CERES")


def test_replacing_a_model_drops_its_old_parameters(imported):
    base = imported(PARAMETERS).study
    result = imported("model,case,member,P1V,yield\nA,X,1,15,3", base=base, replacing=True)
    assert result.design.members["P1V"].tolist() == [15, 11, 13]
    assert result.design.members["G1"].isna().tolist() == [True, False, False]


def test_observations_at_several_levels_of_a_factor_are_no_replicates(imported):
    apart = imported(NITROGEN, "site,year,N_rate,yield\nX,2020,0,3\nX,2020,100,4")
    beside = imported(
        {"yield.csv": "site,year,N rate,DSSAT,observed\nX,2020,0,1,3\nX,2020,100,2,4"}
    )
    assert observed(apart) == observed(beside) == ["X 2020 0", "X 2020 100"]


def test_a_scenario_that_the_years_imply_is_a_factor_though_not_in_the_label(imported):
    rows = [
        f"A,{ssp},{year + at},3" for ssp, year in (("hist", 2000), ("585", 2050)) for at in (0, 1)
    ]
    design = imported("\n".join(["model,ssp,year,yield", *rows])).design
    assert (design.factors, design.label(0)) == (("year", "ssp"), "2000")


def test_a_place_is_named_by_both_its_coordinates(imported):
    result = imported("model,lat,lon,yield\nA,1.25,2.25,3\nA,1.25,2.75,4")
    assert result.design.labels().tolist() == ["1.25 2.25", "1.25 2.75"]
