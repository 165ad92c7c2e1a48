"""What the command line adds to the package's functions."""

from support import cli

TABLE = ",bar,label\n0,1.5,ok\n1,2.5,ok\n"


def test_help_starts_with_train_and_cuts_nothing_short():
    commands = cli("--help").stdout.partition("Commands:")[2]
    assert commands.split()[0] == "train" and "..." not in commands


def test_one_class_and_a_nameless_column_are_pointed_out(tmp_path):
    summary = cli("train", "/dev/stdin", "-o", tmp_path / "model.ebb", input=TABLE).stdout
    assert "only one class" in summary and "(no name)" in summary
