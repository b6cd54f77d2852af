import subprocess
import sys

from arduo_api.scratch import scratch_folder

HOLDER = """
import pathlib, sys
from arduo_api.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1]), "job-") as folder:
    (folder / "weights").write_text("large")
    print(folder, flush=True)
    sys.stdin.read()
"""


def test_a_folder_stays_while_its_process_lives_and_is_cleared_once_that_is_killed(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        with scratch_folder(tmp_path, "job-") as own, scratch_folder(tmp_path, "job-"):
            assert own.is_dir()
        assert len(list(tmp_path.rglob("weights"))) == 1
        holder.kill()
    with scratch_folder(tmp_path, "job-"):
        assert not list(tmp_path.rglob("weights"))
    assert not list(tmp_path.iterdir())


def test_what_only_has_the_prefix_is_left_alone(tmp_path):
    (tmp_path / "job-mine/work").mkdir(parents=True)
    (tmp_path / "job-notes").touch()
    (tmp_path / "elsewhere/work").mkdir(parents=True)
    (tmp_path / "elsewhere/arduo.lock").touch()
    (tmp_path / "job-link").symlink_to(tmp_path / "elsewhere")
    before = set(tmp_path.rglob("*"))
    with scratch_folder(tmp_path, "job-"):
        pass
    assert set(tmp_path.rglob("*")) == before
