"""Fuzzes the parsers, each through the commands that use it.

Example: python3 tests/fuzz/targets.py --build build-sanitize --seconds 600 filter rtrace
"""

import argparse
import array
import gzip
import io
import os
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures" / "format-1"
SEEDS = HERE / "seeds"


@dataclass
class Target:
    """The commands run in a copy of seeds/, to which `prepare` has added, and `file` is fuzzed."""
    file: str
    seeds: str  # wildcards
    commands: list
    form: str = "plain"
    largest: int = 8192


def reading(path):
    return [f"report --json {path}", f"report {path}", f"status {path}", f"check {path}",
            f"dump {path}"]


def converting(path):
    return [f"score -r {path}", f"replay {path} --network ideal", f"topology {path}",
            *(f"export {path} --force --format {name} -o out.{name}"
              for name in ("cubex", "perfetto", "rtrace"))]


# An input may ask for a simulation that rightly takes hours.
BRIEFLY = "--end=2ms"

TARGETS = {
    "rtrace": Target("input", "*.one", reading("input") + converting("input"), "blocks", 32768),
    "journal": Target("lost/node1.live", "", reading("lost"), "patches", 96),
    "settings": Target("killed/settings", "killed/settings", reading("killed")),
    "filter": Target("input", "*.filter", ["score -r -f input ring.one"]),
    "cube": Target("input", "small.cubex *.parts", [
        "report input", "report --json input", "score -r input", "topology input --metric time",
        "export input --force --format cubex -o out.cubex"], "archive", 16384),
    "prv": Target("hand.prv", "*.prv", ["report hand.prv", "table hand.prv composed.cfg",
                                        "dump hand.prv", *converting("hand.prv")]),
    "pcf": Target("hand.pcf", "*.pcf", ["dump hand.prv", "table hand.prv ring.mpi_profile.cfg"]),
    "row": Target("hand.row", "*.row", ["dump hand.prv", "table hand.prv ring.messages.cfg"]),
    "view": Target("input", "*.cfg", ["table hand.prv input"]),
    "coords": Target("input", "*.coords", ["topology ring.cubex --add a --dims 2x2 --coords input",
                                           "topology ring.cubex --add a --coords input"]),
    "network": Target("input", "*.conf", [f"replay {BRIEFLY} ring --network input"]),
    "wiring": Target("inter", "inter", [f"replay {BRIEFLY} ring --network dally.conf"]),
    "netgauge": Target("netgauge", "netgauge", [f"replay {BRIEFLY} ring --network loggp.conf"]),
    "tables": Target("0x0000000200000002.lft", "*.lft",
                     [f"replay {BRIEFLY} ring --network tabled.conf"]),
    "jobs": Target("input", "*.jobs", [f"replay {BRIEFLY} -- torus.conf input",
                                       f"replay {BRIEFLY} --model=loggp -- torus.conf input"]),
    "hosts": Target("input", "*.hosts", [
        "place --ranks 4 --network torus.conf --hosts input --rankfile out --force"]),
    "map": Target("global.map", "*.map", ["replay -- torus.conf two.jobs",
                                          "replay ring --network torus.conf --place global.map"]),
}

NOBODY = 65534
GROUPS = "local_bandwidth=2 global_bandwidth=1 local_vc_size=8192 global_vc_size=8192"
NETWORKS = {
    "torus": ("repetitions=8 server=1 modelnet_torus=1",
              "modelnet_order=torus dim_length=2,4 link_bandwidth=2 buffer_size=8192"),
    "mesh": ("repetitions=4 server=2 modelnet_express_mesh=2 modelnet_express_mesh_router=1",
             "modelnet_order=express_mesh n_dims=2 dim_length=2,2 gap=1 num_cn=2 "
             "link_bandwidth=2"),
    "fattree": ("repetitions=8 server=2 modelnet_fattree=2 fattree_switch=3",
                "modelnet_order=fattree num_levels=3 switch_radix=4 switch_count=8 "
                "link_bandwidth=2 routing=adaptive"),
    "tabled": ("repetitions=2 server=2 modelnet_fattree=2 fattree_switch=2",
               "modelnet_order=fattree num_levels=2 switch_radix=4 switch_count=2 "
               "link_bandwidth=2 routing=static routing_folder=."),
    "slimfly": ("repetitions=50 server=1 modelnet_slimfly=1 modelnet_slimfly_router=1",
                f"{GROUPS} modelnet_order=slimfly num_routers=5 num_terminals=1 "
                "generator_set_X=1,4 generator_set_X_prime=2,3"),
    "dragonfly": ("repetitions=36 server=2 modelnet_dragonfly=2 modelnet_dragonfly_router=1",
                  f"{GROUPS} modelnet_order=dragonfly num_routers=4"),
    "dally": ("repetitions=4 server=1 modelnet_dragonfly_dally=1 "
              "modelnet_dragonfly_dally_router=1",
              f"{GROUPS} modelnet_order=dragonfly_dally num_routers=2 num_groups=2 "
              "intra-group-connections=intra inter-group-connections=inter"),
    "loggp": ("repetitions=4 server=1 modelnet_loggp=1",
              "modelnet_order=loggp net_config_file=netgauge"),
}


def write_networks(folder):
    def entries(keys):
        return "".join('{}="{}";\n'.format(*pair.split("=")) for pair in keys.split())

    for name, (block, keys) in NETWORKS.items():
        (folder / f"{name}.conf").write_text(
            f"LPGROUPS {{ MODELNET_GRP {{\n{entries(block)}}} }}\nPARAMS {{\n"
            f"{entries('packet_size=1024 chunk_size=1024 router_delay=50 cn_bandwidth=4')}"
            f"{entries(keys)}}}\n")
    (folder / "netgauge").write_text("1 10 0 0 0 2 9 9 0 0 -nan\n999 10 0 0 0 2 9 9 1 .2 0\n")
    for switch, (level, ports) in enumerate([(1, "1233"), (1, "3312"), (2, "1133")]):
        (folder / f"0x{level:08x}{switch:08x}.lft").write_text(
            "".join(f"0x40{node:08x} {port} # node\n" for node, port in enumerate(ports)))
    for name, numbers in {
            "intra": [0, 1, 0, 1, 0, 0], "inter": [0, 2, 2, 0, 1, 3, 3, 1],
            "job0.map": range(4), "job1.map": range(4, 8),
            "global.map": [n for slot in range(8) for n in (slot, slot % 4, slot // 4)]}.items():
        (folder / name).write_bytes(array.array("i", numbers).tobytes())


def write_cubes(folder):
    """Reports of 3 call paths and 2 locations, with each form of index and of data."""
    def index(order, *rows):
        sparse = struct.pack(f"{order}{len(rows) + 1}I", len(rows), *rows) if rows else b""
        return b"CUBEX.INDEX" + struct.pack(f"{order}IHB", 1, 0, 1 if rows else 3) + sparse

    row = zlib.compress(struct.pack("<2d", 1, 2))
    members = {
        "anchor.xml": (folder / "small.anchor").read_bytes(),
        "0.index": index("<"), "0.data": b"CUBEX.DATA" + struct.pack("<6d", 9, 8, 2, 3, 1, 0),
        "1.index": index("<", 1),
        "1.data": b"ZCUBEX.DATA" + struct.pack("<4Q", 1, 0, 0, len(row)) + row,
        "2.index": index(">", 0, 2), "2.data": b"CUBEX.DATA" + struct.pack(">4Q", 1, 1, 5, 7),
        "3.index": index("<", 1), "3.data": b"CUBEX.DATA" + struct.pack("<2h", 64, -1)}
    with tarfile.open(folder / "small.cubex", "w", format=tarfile.USTAR_FORMAT) as archive:
        for name, contents in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    for seed, anchor in ("plain", members["anchor.xml"]), ("gzip", gzip.compress(
            members["anchor.xml"], mtime=0)):
        (folder / f"{seed}.parts").write_bytes(b"".join(
            f"\n@@{name}\n".encode() + contents
            for name, contents in {**members, "anchor.xml": anchor}.items()))


def prepare(folder, tool):
    def ranktrace(line):
        done = subprocess.run([tool, *line.split()], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}: {done.stderr}"

    shutil.copytree(SEEDS, folder)
    shutil.copytree(FIXTURES / "node-lost.rtrace", folder / "lost")
    shutil.copytree(FIXTURES / "killed.rtrace", folder / "killed")
    for pattern in ("ring", "halo3d", "alltoall", "random"):
        ranktrace(f"synth {pattern} --ranks 4 --steps 2 -o {pattern}")
        ranktrace(f"export {pattern} --format rtrace -o {pattern}.one")
    ranktrace("export killed --format rtrace -o killed.one")
    ranktrace("export ring --format cubex -o ring.cubex")
    ranktrace("export ring --format paraver -o ring.prv")
    write_networks(folder)
    write_cubes(folder)
    for name in NETWORKS:
        ranktrace(f"replay ring --network {name}.conf")
    for line in ("replay -- torus.conf two.jobs", "table hand.prv composed.cfg",
                 "report small.cubex", f"replay {BRIEFLY} -- torus.conf two.jobs",
                 "place --ranks 4 --network torus.conf --hosts eight.hosts --rankfile out",
                 *converting("hand.prv")):
        ranktrace(line)


def fuzz(name, options, prepared):
    target = TARGETS[name]
    folder = prepared.with_name(name)
    shutil.copytree(prepared, folder)
    corpus = (options.keep or folder / "kept") / name
    corpus.mkdir(parents=True, exist_ok=True)
    for pattern in target.seeds.split():
        for seed in folder.glob(pattern):
            shutil.copy(seed, corpus)
    limit = [] if options.seconds else ["-seed=1", f"-runs={options.runs}"]
    if options.again:
        shutil.copy(options.again, folder / "again")
    # Some inputs name files to write, so the fuzzer does not run as root.
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    for path in [folder, corpus, *folder.rglob("*")] if user else []:
        os.chown(path, NOBODY, NOBODY)
    done = subprocess.run(
        [prepared.with_name("fuzz"), *limit, f"-max_len={target.largest}", "-timeout=180",
         "-rss_limit_mb=4096", "-close_fd_mask=3", "-artifact_prefix=fault-",
         "-print_final_stats=1", "-report_slow_units=60",
         "again" if options.again else corpus],
        cwd=folder, capture_output=True, text=True, errors="replace", **user,
        env={**os.environ, "FUZZ_FILE": target.file, "FUZZ_FORM": target.form,
             "FUZZ_COMMANDS": "\n".join(target.commands), "TMPDIR": str(folder),
             "FUZZ_SECONDS": str(options.seconds or 3600)})
    for fault in folder.glob("fault-*"):
        print(f"{name}: kept {shutil.copy(fault, options.build / f'{name}-{fault.name}')}")
    ended = re.search(r"(?s).*cov: (\d+).*number_of_executed_units: (\d+)", done.stderr)
    print(f"{name}: {ended[2]} inputs reached {ended[1]} edges" if ended and not done.returncode
          else f"{name}: {done.stderr[-6000:]}", flush=True)
    return done.returncode == 0


def main():
    def path(text):
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--build", type=path, default="build-sanitize")
    parser.add_argument("--tool", type=path, default="build/bin/ranktrace", help="makes the seeds")
    parser.add_argument("--seconds", type=int, help="of processor time; else a short seeded run")
    parser.add_argument("--runs", type=int, default=200, help="of that short run")
    parser.add_argument("--keep", type=path, help="a folder in which the corpora grow")
    parser.add_argument("--again", type=path, help="run just this input, which a failure left")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="fuzz-") as scratch:
        prepared = Path(scratch) / "prepared"
        prepare(prepared, options.tool)
        os.chmod(scratch, 0o755)
        shutil.copy(options.build / "bin" / "fuzz", scratch)
        with ThreadPoolExecutor(options.jobs) as pool:
            passed = list(pool.map(lambda name: fuzz(name, options, prepared),
                                   options.names or TARGETS))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
