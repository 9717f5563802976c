"""Commands read a saved or exported study as they read its files."""

RUNS = "model,case,member,yield,lai\n" + "".join(
    f"{model},{case},{member},{at + member * len(case)},{member}\n"
    for at, model in enumerate("AB")
    for case in ("X", "Yy")
    for member in (1, 2)
)


def test_a_saved_or_exported_study_gives_what_its_files_give(stook, workspace, tmp_path):
    (runs := tmp_path / "runs.csv").write_text(RUNS)
    (seen := tmp_path / "seen.csv").write_text("case,yield\nX,2\nYy,3")
    at, export = ("--workspace", workspace.root), tmp_path / "trial.stook"
    stook("import", runs, "--name", "Trial", *at)
    stook("export", "Trial", "--out", export, *at)
    for command in (
        ("convert", "--variable", "LAI", "--where", "case=X"),
        ("fit", "--observations", seen),
    ):
        expected = stook(*command, runs).out
        assert expected.count("\n") > 2
        assert stook(*command, "--study", "Trial", *at).out == expected
        assert stook(*command, export).out == expected
    assert "--study" in stook("convert").err
    assert 'The workspace has "Trial"' in stook("convert", "--study", "Trail", *at).err


def test_attributes_are_added_to_a_saved_study_and_undone(stook, workspace, tmp_path):
    (runs := tmp_path / "runs.csv").write_text(RUNS)
    (members := tmp_path / "p.csv").write_text("model,member,RUE\nA,1,2.5\nA,2,3")
    at = ("--workspace", workspace.root)
    id = stook("import", runs, "--opens-with", "case=X", *at).out.strip()
    added = stook("import", "--into", id, "--members", members, *at)
    assert 'Adds 2 parameters: "RUE" of "A".' in added.err
    design = workspace.study(id).design
    assert (design.parameters, design.opens_with) == (("RUE",), ("case=X",))
    stook("undo", id, *at)
    assert workspace.study(id).design.parameters == ()
