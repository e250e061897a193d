"""TraceR's reference predictions, and the means to repeat them with our replay."""

import json
import re
import struct
import tempfile
from pathlib import Path

from archives import Archive
from harness import ranktrace_json, sample

SIZES = (8, 4096, 2**20)
# Network: its config among the samples, changes to it, and TraceR's nanoseconds by receiving slot.
ONE_MESSAGE = {
    "fat-tree": ("fattree.conf", [], {1: (1376, 2144, 91164), 8: (1498, 2954, 92787),
                                      32: (1622, 3765, 94411)}),
    "dragonfly": ("dfly.conf", ["routing=minimal"],
                  {1: (1365, 1764, 43512), 4: (1418, 2542, 189154), 36: (1524, 4184, 214037)}),
    "HyperX": ("hypreX_expressMesh.conf", [], {1: (1378, 2097, 85124), 25: (1443, 2802, 86545)}),
    "one node": ("torus.conf", [], {1: (1210, 1462, 45702)}),
    "simplenet": (None, [], {1: (2313, 2784, 104214)}),
}
SIMPLENET = """LPGROUPS { MODELNET_GRP { repetitions="4"; server="1"; modelnet_simplenet="1"; } }
PARAMS { modelnet_order=("simplenet"); modelnet_scheduler="fcfs-full"; net_startup_ns="1000";
  net_bw_mbps="10000"; soft_delay="200"; nic_delay="400"; nic_seq_delay="100"; rdma_delay="1000";
  eager_limit="64000"; copy_per_byte="0.01"; }
"""
# TraceR's microseconds for the two jobs of its example.
STENCIL = {"fattree.conf": (793, 386), "dfly.conf": (1187, 665),
           "hypreX_expressMesh.conf": (387, 218)}
# The same from a TraceR whose barriers send 8 bytes: its empty messages take a whole chunk.
STENCIL_WITHOUT_QUIRK = {"fattree.conf": (721, 333), "dfly.conf": (1143, 644),
                         "hypreX_expressMesh.conf": (336, 183)}


def config(name):
    return sample("tracer/conf") / name


def example():
    return sample("tracer/stencil4d-otf")


def one_message(folder, size):
    archive = Archive(folder, 2)
    archive.call(0, 0, "MPI_Send", ("MpiSend", 1, 0, 0, size))
    archive.call(1, 0, "MPI_Recv", ("MpiRecv", 0, 0, 0, size))
    return archive.close()


def write_maps(folder, slots):
    """TraceR's two binary maps for one job."""
    (folder / "global.bin").write_bytes(
        b"".join(struct.pack("3i", slot, rank, 0) for rank, slot in enumerate(slots)))
    (folder / "job0").write_bytes(struct.pack(f"{len(slots)}i", *slots))


def one_message_times(folder, network):
    """Pairs of our time and TraceR's, in nanoseconds."""
    name, settings, expected = ONE_MESSAGE[network]
    anchor = one_message(folder / "message", SIZES[0])
    (folder / "simple.conf").write_text(SIMPLENET)
    for slot, times in expected.items():
        write_maps(folder, [0, slot])
        for size, theirs in zip(SIZES, times):
            (folder / "jobs").write_text(f"global.bin 1 {anchor} job0 2 1 M 0 0 {size}")
            result = ranktrace_json("replay", *(f"--set={setting}" for setting in settings),
                                    config(name) if name else "simple.conf", "jobs", cwd=folder)
            yield result["jobs"][0]["time_s"] * 1e9, theirs


def stencil_times(name, *flags, expected=STENCIL):
    """The same in microseconds, for each job of the example."""
    result = ranktrace_json("replay", *flags, config(name), example() / "tracer_config")
    return [(job["time_s"] * 1e6, theirs) for job, theirs in zip(result["jobs"], expected[name])]


def job_times(output):
    return [float(time) for time in re.findall(r"(?m)^Job \d+ Time (\d+\.\d{6}) s$", output)]


def largest_error(pairs):
    return max(abs(ours / theirs - 1) for ours, theirs in pairs)


def print_errors():
    """For the benchmark: the largest relative error of each case, as JSON."""
    errors = {"message": {}, "stencil": {}}
    for network in ONE_MESSAGE:
        with tempfile.TemporaryDirectory() as folder:
            errors["message"][network] = largest_error(one_message_times(Path(folder), network))
    for name in STENCIL:
        short = re.split("[._]", name)[0]
        errors["stencil"][short] = largest_error(stencil_times(name))
    print(json.dumps(errors))


if __name__ == "__main__":
    print_errors()
