"""Uses an installed ranktrace as an ordinary user would, away from the checkout."""

import contextlib
import json
import os
import shutil
import tempfile
from pathlib import Path

from harness import ROOT, mpirun, run

# Options of subprocess with which root runs a command as an ordinary user.
ORDINARY = {} if os.geteuid() else {"user": "nobody", "group": "nogroup", "extra_groups": []}
STEPS = 10


@contextlib.contextmanager
def open_folder():
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="installed-") as name:
        os.chmod(name, 0o777)
        yield Path(name)


def as_user(folder, *command, **options):
    env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", **options.pop("env", {})}
    return run(*command, cwd=folder, env=env, **ORDINARY, **options)


def build_example(folder, family):
    for name in ("imbalance.c", "work.h"):
        shutil.copy(ROOT / "examples" / name, folder)
    run(f"mpicc.{family}", "-g", "imbalance.c", "-o", f"imbalance-{family}", cwd=folder)
    return folder / f"imbalance-{family}"


def check_main_job(prefix, folder, family="openmpi", launch=None):
    """Records examples/imbalance.c on four ranks, whose third is planted to be slow."""
    tool = prefix / "bin" / "ranktrace"
    launch = launch or [*mpirun(4, family), build_example(folder, family)]
    as_user(folder, tool, "record", "--force", "-o", "run.rtrace", "--", *launch)
    report = json.loads(as_user(folder, tool, "report", "--json", "run.rtrace").stdout)
    assert (report["ranks"], report["complete"]) == (4, True)
    assert {row["name"]: row["calls"] for row in report["regions"]}["MPI_Allreduce"] == 4 * STEPS
    assert report["causes"][0]["rank"] == 2
    assert report["causes"][0]["site"].startswith("imbalance.c:")
