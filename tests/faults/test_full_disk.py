import os
import shutil
import subprocess

import pytest

from tests.faults.work import contents, run
from tests.support.dumps import write
from tests.support.lake import wikiedits
from wikiedits_assets.demo.dump_writers import history_lines
from wikiedits_assets.demo.synthetic_wiki import SyntheticWiki


@pytest.mark.deployment
def test_a_full_disk(tmp_path):
    def mount(options):
        return subprocess.run(
            ["mount", "-t", "tmpfs", "-o", options, "tmpfs", tmp_path / "lake"]
        ).returncode

    (tmp_path / "lake").mkdir()
    if os.geteuid() != 0 or mount("size=64m"):
        pytest.skip("A small disk can only be mounted by root")
    try:
        run("load", tmp_path)
        before = contents(tmp_path)
        larger = write(
            tmp_path / "2026-07.larger.all-time.tsv",
            "".join(history_lines(SyntheticWiki("larger", edits=20_000))),
        )
        for free_kib in (0, 1200):  # Dagster's own log fails first, and then our files.
            mount(f"remount,size={shutil.disk_usage(tmp_path / 'lake').used + 1024 * free_kib}")
            message = wikiedits(tmp_path / "lake", "load", larger, fails=True)
            assert any(cause in message for cause in ("is full", "No space left", "disk I/O"))
            assert contents(tmp_path) == before
        mount("remount,size=64m")
        wikiedits(tmp_path / "lake", "load", larger)
        assert len(contents(tmp_path)["wmf.mediawiki_history"]) == 20_600
    finally:
        subprocess.run(["umount", "--lazy", tmp_path / "lake"], check=True)
