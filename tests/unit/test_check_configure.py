"""scripts/check_configure.py."""

from scripts import check_configure


def test_the_check_of_a_checkout_notices_a_question_and_a_lost_answer(tmp_path, capsys):
    (tmp_path / "tensorflow").mkdir()
    (tmp_path / "tensorflow/tf_version.bzl").write_text('TF_VERSION = "2.22.0"\n')
    (tmp_path / ".bazelversion").write_text("7.4.1\n")
    (tmp_path / "configure").write_text('#!/bin/sh\n"$PYTHON_BIN_PATH" configure.py\n')
    (tmp_path / "configure.py").write_text("input('Which?')\nopen('.tf_configure.bazelrc', 'w')\n")
    assert check_configure.main([str(tmp_path)]) == 1
    assert {"ASKED: Which?", "LOST: 5.0,7.5"} <= set(capsys.readouterr().out.splitlines())
    assert check_configure.main([str(tmp_path / "tensorflow")]) == 2
