def test_wofost_is_in_kilograms_and_lintul_in_grams(convert, samples):
    result = convert(samples / "pcse")
    assert result.values("yield", "2006-04-02", model="WOFOST") == [7.2]
    assert result.values("yield", "2006-04-02", model="LINTUL3") == [6.9]
    assert result.values("lai", "2006-03-31") == []
    assert set(result.study.variables) == {"yield", "biomass", "lai", "dvs", "SM"}


def test_folders_and_file_names_give_the_cases_and_members(convert, samples, tmp_path):
    for name in ("north/run_1", "north/run_2", "south/run_1", "south/run_2"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv").write_bytes((samples / "pcse" / "wofost.csv").read_bytes())
    result = convert(tmp_path)
    assert result.study.manifest.models == {"WOFOST": 2}
    assert result.cases == ["north", "south"]


def test_joined_runs_keep_their_names(convert, tmp_path):
    (tmp_path / "all.csv").write_text(
        "site,run_id,day,TAGP\nA,1,2006-04-01,100\nA,2,2006-04-01,200\nB,1,2006-04-01,300\n"
    )
    assert convert(tmp_path).values("biomass", "2006-04-01", case="A", member="2") == [0.2]


def test_a_summary_gives_a_case_a_season(convert, tmp_path):
    (tmp_path / "farm.csv").write_text(
        "LAIMAX,TWSO,DOS,DOA,DOM\n"
        "4.5,7000,2006-04-01,2006-06-20,2006-08-01\n"
        "4.1,6500,2007-04-01,2007-06-15,2007-07-28\n"
    )
    result = convert(tmp_path)
    assert result.cases == ["farm 2006", "farm 2007"]
    assert result.values("days to anthesis") == [80, 75]
