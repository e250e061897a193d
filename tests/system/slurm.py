"""Jobs under a real Slurm, which runs inside a node of nodes.py and keeps all in one folder.

`make test-slurm` runs this file. It takes minutes, because a time limit is at least one."""

import os
import re

import pytest
from actor import FOR_EVER, check_no_step_is_lost, read_progress, wait_until
from harness import RANKTRACE, program, ranktrace, ranktrace_json
from nodes import Cluster
from recording import region_calls

CONFIGURATION = """ClusterName=test
SlurmctldHost=front(127.0.0.1)
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
TmpFS={0}
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MailProg=/bin/true
KillWait=5
NodeName=front NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=front Default=YES State=UP
"""
SRUN = {"openmpi": "srun --mpi=pmix", "mpich": "srun --mpi=pmi2"}
RECORD = f"{RANKTRACE} record --no-report"


class Slurm:
    def __init__(self, node, folder):
        self.node, self.env = node, {"SLURM_CONF": str(folder / "slurm.conf")}
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder))
        (folder / "spool").mkdir()
        # No plug-in above uses cgroups. Naming a version spares slurmd the search for them.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        self.run("munged", "--force", f"--socket={folder}/munge.socket",
                 *(f"--{name}-file={folder}/munge.{name}" for name in "key log pid seed".split()))
        self.run("slurmctld")
        self.run("slurmd")
        wait_until(lambda: self.run("sinfo", "-h", "-o", "%t", status=None) == "idle")

    def run(self, *command, **options):
        return self.node.run(*command, env=self.env, **options).stdout.strip()

    def submit(self, folder, script, *flags):
        return self.run("sbatch", "--parsable", "-n", "2", "-o", "log", *flags, "--wrap", script,
                        cwd=folder)

    def outcome(self, job):
        """Waits for the job, and returns its last state."""
        wait_until(lambda: not self.run("squeue", "-h", "-j", job), timeout=180)
        return re.search(r"JobState=(\w+)", self.run("scontrol", "show", "job", job))[1]


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    cluster = Cluster(folder)
    try:
        yield Slurm(cluster.front, folder)
    finally:
        cluster.power_off()


def step(form, family, script):
    actor = f"{program('actor', family)} {script}"
    return {"inside": f"{SRUN[family]} {RECORD} -- {actor}",
            "around": f"{RECORD} -- {SRUN[family]} {actor}"}[form]


def test_each_step_gets_a_trace_named_for_it(slurm, tmp_path, family):
    job = slurm.submit(tmp_path, "; ".join(step("inside", family, f"ring:{count}")
                                           for count in (1, 2)))
    assert slurm.outcome(job) == "COMPLETED", (tmp_path / "log").read_text()
    for number in range(2):
        report = ranktrace_json("report", tmp_path / f"run-{job}.{number}.rtrace")
        assert (report["ranks"], report["complete"]) == (2, True)
        assert report["messages"]["matched"] == 2 * (number + 1)


@pytest.mark.parametrize("form", ["inside", "around"])
def test_a_cancelled_job_leaves_a_whole_trace(slurm, tmp_path, family, form):
    job = slurm.submit(tmp_path, step(form, family, f"steps:5000 pace:1000 {FOR_EVER}"))
    wait_until(lambda: sum(rank.steps > 5100 for rank in read_progress(tmp_path)) == 2)
    slurm.run("scancel", job)
    assert slurm.outcome(job) == "CANCELLED"
    [trace] = tmp_path.glob(f"run-{job}*.rtrace")
    check_no_step_is_lost(trace, read_progress(tmp_path))


def test_a_job_cut_at_its_time_limit_leaves_a_whole_trace(slurm, tmp_path):
    job = slurm.submit(tmp_path, step("inside", "mpich", f"pace:10000 {FOR_EVER}"), "--time=1")
    assert slurm.outcome(job) == "TIMEOUT"
    check_no_step_is_lost(tmp_path / f"run-{job}.0.rtrace", read_progress(tmp_path))


def test_srun_notices_a_dead_rank(slurm, tmp_path):
    script = step("inside", "mpich", "steps:100 barrier 1=segfault receive_from:1")
    job = slurm.submit(tmp_path, script.replace("srun", "srun --kill-on-bad-exit", 1))
    assert slurm.outcome(job) == "FAILED"
    check_no_step_is_lost(tmp_path / f"run-{job}.0.rtrace", read_progress(tmp_path))


@pytest.mark.parametrize("form", ["inside", "around"])
def test_multi_prog(slurm, tmp_path, family, form):
    inside, around = (f"{RECORD} -o run.rtrace --" if form == place else ""
                      for place in ("inside", "around"))
    actor = program("actor", family)
    (tmp_path / "tasks").write_text(f"0 {inside} {actor} ring:3\n"
                                    f"1 {inside} {actor} ring:3 steps:1\n")
    job = slurm.submit(tmp_path, f"{around} {SRUN[family]} --multi-prog tasks")
    assert slurm.outcome(job) == "COMPLETED", (tmp_path / "log").read_text()
    report = ranktrace_json("report", tmp_path / "run.rtrace")
    assert report["complete"] and region_calls(report)["MPI_Sendrecv"] == 7


def test_srun_shares_a_report_and_a_batch_script_does_not(slurm, tmp_path, family):
    ranktrace("synth", "ring", "--ranks", 6, "--steps", 50, "--slow-ranks", 2, "-o", "run.rtrace",
              cwd=tmp_path)
    report = f"{RANKTRACE} report run.rtrace"
    job = slurm.submit(tmp_path, f"{report} && {SRUN[family]} {report}")
    assert slurm.outcome(job) == "COMPLETED", (tmp_path / "log").read_text()
    alone = ranktrace("report", "run.rtrace", cwd=tmp_path).stdout
    assert (tmp_path / "log").read_text() == 2 * alone
