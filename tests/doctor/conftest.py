import pytest

pytest.register_assert_rewrite("tests.cli.harness", "tests.doctor.workshop")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
