"""The files that `replay` and `place` read: however they were saved, and past their limits."""

import struct

import pytest
from harness import ranktrace_json, refused_within_memory, synth
from replays import config, example

NETWORK = """# Four nodes.
LPGROUPS { MODELNET_GRP { repetitions="4"; server="1"; modelnet_loggp="1"; } }
PARAMS { modelnet_order=("loggp"); net_config_file="table"; }
"""
TEXTS = {
    "net": NETWORK,
    "table": "# size n 3*PRTT L o_s o_r g G lsqu\n1000 10 0 0 0 2 9 9 1 0.002 0\n",
    "jobs": "NA\n1\nring NA 4 1\nM 0 100 300\n",
    "map": "3 1\n0 2\n",
    "hosts": "a slots=2\nb:2\na\nc # spare\nd\n",
}
SAVINGS = {
    "plain": str.encode,
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "tabs and blank lines": lambda text: text.replace(" ", "\t").replace("\n", " \n\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    return synth(tmp_path_factory.mktemp("input") / "ring", "ring", 4, 1, "--bytes", "32M")


@pytest.fixture
def folder(tmp_path, ring):
    (tmp_path / "ring").symlink_to(ring)
    for name, text in TEXTS.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("saving", SAVINGS)
def test_text_reads_the_same_however_it_was_saved(folder, saving):
    for name, text in TEXTS.items():
        (folder / name).write_bytes(SAVINGS[saving](text))
    result = ranktrace_json("replay", "--place=map", "--hosts=hosts", "--slurm-hostfile=out",
                            "net", "jobs", cwd=folder)
    assert (folder / "out").read_text() == "d\nb\na\nc\n"
    assert result["bytes"] == 4 * 300
    assert result["max_packet_latency_s"] == pytest.approx(2e-6 + 299 * 2e-9)


@pytest.mark.parametrize("network, settings, cause", [
    ("net", "repetitions=2147483648", "from 1 to 16777216"),
    ("net", "repetitions=16777216 server=2", "33,554,432 slots"),
    ("net", "repetitions=16777216 num_injection_queues=256", "limit for all together"),
    ("torus", "dim_length=2048x1024x1024", "2147483648 nodes"),
    ("torus", "dim_length=160x160x160 ranks_per_node=8", "32,768,000 slots"),
    ("torus", "dim_length=160x160x160 node_copy_queues=256", "limit for all together"),
    ("torus", "dim_length=160x160x160 repetitions=8", "this torus needs 4096000"),
    ("torus", "dim_length=160x160x160", "can have only 512 MiB"),
    ("net", "repetitions=16777216", "can have only 512 MiB"),
    ("torus", "link_bandwidth=nan", "must be a number"),
    ("torus", "packet_size=1", "more than 16,777,216 pieces of 1 B"),
    ("fattree", "switch_radix=2147483648", "from 2 to 1024"),
    ("fattree", "switch_radix=1024 switch_count=524288", "268435456 nodes"),
    ("dragonfly", "num_routers=65536", "from 2 to 64"),
    ("hypreX_expressMesh.conf", "num_vcs=65", "from 1 to 64"),
    ("hypreX_expressMesh.conf", "dim_length=32x32x32 num_vcs=64", "buffers; the limit"),
])
def test_a_network_past_a_limit_is_refused(folder, network, settings, cause):
    assert cause in refused_within_memory(
        "replay", "ring", "--network", config(network) if "." in network else network,
        *(f"--set={setting}" for setting in settings.split()), cwd=folder)


def unknown_keys(count):
    return "".join(f'key{i}="";' for i in range(count))


BAD_FILES = {
    "entries": ("net", lambda: "PARAMS {" + unknown_keys(5000), "at most 4096 entries"),
    "warnings": ("net", lambda: NETWORK.replace("net_config_file", unknown_keys(4000) + "x"),
                 "further notes and warnings are not shown"),
    "rows": ("table", lambda: "1 0 0 0 0 2 9 9 1 0 0\n" * 4097, "table:4097: a table may have"),
    "jobs": ("jobs", lambda: "NA 2147483648", "from 1 to 4096"),
    "ranks": ("jobs", lambda: "NA 2" + " ring NA 16777216 1" * 2, "more than 16777216 ranks"),
    "sizes": ("jobs", lambda: TEXTS["jobs"] + "S 0 1 2\n" * 65537, "at most 65536 S lines"),
    "names": ("jobs", lambda: TEXTS["jobs"] + "E 0 x 1\n" * 10**5 + "Q", "'Q' is not M"),
    "path": ("jobs", lambda: "a/" * 10**6, "too long for a path"),
    "slot": ("map", lambda: "2147483647", "no slot 2147483647"),
    "hosts": ("hosts", lambda: "node[01-04]", "hosts:1: 'node[01-04]' is not the name of one"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_file_past_a_limit_is_refused(folder, case):
    name, text, cause = BAD_FILES[case]
    (folder / name).write_text(text())
    assert cause in refused_within_memory("replay", "--place=map", "--hosts=hosts",
                                          "--rankfile=out", "net", "jobs", cwd=folder)


def test_a_huge_file_is_refused(folder):
    with open(folder / "huge", "wb") as huge:
        huge.truncate(2**32)
    dally = config("../codes/dfdally_72.conf")
    for words in [("huge",), ("net", "--place=huge"), ("net", "--set=net_config_file=huge"),
                  (dally, "--set=inter-group-connections=huge")]:
        assert "huge: it is larger than the limit" in refused_within_memory(
            "replay", "ring", "--network", *words, cwd=folder)


def test_a_map_with_a_huge_rank_is_refused(folder):
    (folder / "map").write_bytes(struct.pack("3i", 0, 2**31 - 1, 0))
    assert "so no rank 2147483647" in refused_within_memory(
        "replay", "ring", "--network=net", "--place=map", cwd=folder)


def test_a_loop_without_end_is_refused(folder):
    (folder / "jobs").write_text(f"NA 1 {example()}/traces-32 NA 32 2147483647")
    assert "the limit for 32 ranks is 524288" in refused_within_memory(
        "replay", "ideal", "jobs", cwd=folder)
