"""The real build takes minutes and gigabytes, so a stand-in installer records what it is asked for."""

import pytest

from abs_tasks.frontends.cli.app import run

INSTALLER = """#!/bin/sh
echo "$@" >> "$LOG"
[ -n "$FAIL" ] && [ "$1" = -I ] && exit 1
if [ "$1" = create ]; then /bin/mkdir -p "$5/bin" "$5/conda-meta" && /bin/ln -s "$0" "$5/bin/python"; fi
"""


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    (tmp_path / "micromamba").write_text(INSTALLER)
    (tmp_path / "micromamba").chmod(0o755)
    (tmp_path / "tips.csv").write_text("tip\n1\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    monkeypatch.delenv("SEABORN_DATA", raising=False)
    places = ["--into", str(tmp_path / "env"), "--datasets", str(tmp_path)]
    return lambda *flags: run(["prepare", "ds1000", *places, *flags])


def test_a_subset_installs_only_its_pins_and_names_the_missing_data(prepare, tmp_path, capsys):
    assert prepare("--libraries", "pandas") == 0
    conda, pip = (tmp_path / "log").read_text().splitlines()
    assert conda.endswith("--override-channels --channel conda-forge python=3.10 pip")
    assert "pandas==1.5.3" in pip and "tensorflow" not in pip
    out, err = capsys.readouterr()
    assert out.strip() == str(tmp_path / "env/bin/python")
    assert (tmp_path / "env/share/ds1000/tips.csv").is_file()
    assert "penguins.csv" in err and "tips.csv" not in err


def test_a_failed_build_is_finished_by_the_same_command(prepare, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIL", "1")
    assert prepare() == 2
    monkeypatch.delenv("FAIL")
    assert prepare() == 0
    assert (tmp_path / "log").read_text().splitlines()[2].startswith("install")


def test_someone_elses_folder_is_left_alone(prepare, tmp_path, capsys):
    (tmp_path / "env/conda-meta").mkdir(parents=True)
    assert prepare() == 2
    assert "holds something else" in capsys.readouterr().err
    assert not (tmp_path / "log").exists()


def test_an_unknown_library_or_no_installer_is_explained(prepare, tmp_path, capsys):
    assert prepare("--libraries", "Polars") == 2
    (tmp_path / "micromamba").unlink()
    assert prepare() == 2
    unknown, absent = capsys.readouterr().err.splitlines()
    assert "no library 'Polars'" in unknown and "micromamba, mamba or conda" in absent
