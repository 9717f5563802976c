def test_the_last_row_of_a_day_stands_for_it(convert, samples):
    result = convert(samples / "expertn")
    assert result.study.models == ("Expert-N CERES",)
    assert result.values("yield", "2012-06-01") == [1.2]
    assert result.values("bbch", "2012-06-02") == [72]
    assert result.values("Water.Infiltration.Infiltration Day", "2012-06-02") == []
    assert any("several rows a day" in note for note in result.report.notes)
