"""Between them the test programs make every call that must be recorded, and count them."""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, program, run
from recording import RANKS, builds, recorded, region_calls

ALL_BUILDS = [build for name in RANKS for build in builds(name)]
LIBRARIES = BUILD / "lib" / "ranktrace"

# What neither communicates, synchronises, does I/O nor makes a communicator, window or topology.
LOCAL = re.compile(r"""MPI_(
    (T|Type|Group|Info|Op|Status|Errhandler|Error|Add_error|Attr|Keyval|Aint|Grequest|Session)_.*
  | .*_(c2f|f2c|errhandler|keyval|attr|[gs]et_name|get_info|get_group)
  | (Pack|Unpack|Query|Register_datarep|Reduce_local|Buffer_attach|Win_shared_query).*
  | Get_(address|count|elements|library_version|processor_name|version).*
  | Comm_(rank|size|group|compare|get_parent|remote_.*|test_inter)
  | Cart_(coords|get|map|rank|shift) | (Graph|Dist_graph)_(get|map|neighbors.*)
  | Cartdim_get | Graphdims_get | Dims_create | Topo_test | Test_cancelled
  | File_get_(amode|atomicity|byte_offset|position|type_extent.*|view)
  | Address | Alloc_mem | Free_mem | Initialized | Finalized | Is_thread_main | Pcontrol
  | Wtime | Wtick)$""", re.VERBOSE)
NEED_DYNAMIC_PROCESSES = re.compile(
    r"MPI_(Comm_(accept|connect|join|spawn.*|disconnect)|.*_port|.*(ublish|Lookup)_name)$")


def exports(library):
    return {line.split()[-1].split("@")[0]
            for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()}


def mpi_exports(family):
    """What the MPI's C and Fortran libraries define."""
    linked = run("ldd", program("steps_f08", family)).stdout
    return set().union(*map(exports, re.findall(r"libmpi\S* => (\S+)", linked)))


def calls_to_record(family):
    symbols = mpi_exports(family)
    names = {re.sub(r"^MPIX_(\w+_init)$", r"MPI_\1", symbol) for symbol in symbols}
    return {name for name in names if re.fullmatch(r"MPI_[A-Z][a-z_0-9]+", name)
            and not re.search(r"_f(08|90)?$", name) and not LOCAL.match(name)}


@pytest.mark.parametrize("build", ALL_BUILDS)
def test_each_call_is_recorded_once_at_its_source_line(build):
    recording = recorded(build)
    source = build.split("/")[1].removesuffix("_c") + ".c"
    made_by_all = Counter()
    for rank in range(RANKS[Path(source).stem]):
        made = {(name, source, int(line)): int(count)
                for name, line, count in recording.ledger(rank, "call") if not LOCAL.match(name)}
        seen = Counter()
        for call in recording.calls[rank]:
            seen[call.name, Path(call.enter["file"]).name, call.enter["line"]] += call.count
        assert dict(seen) == made
        assert recording.report["per_rank"][rank]["calls"] == sum(made.values())
        for (name, _, _), count in made.items():
            made_by_all[name] += count
    assert recording.report["complete"]
    if "dynamic" not in build:  # whose children keep no ledger
        assert region_calls(recording.report) == made_by_all


@pytest.mark.parametrize("build", ALL_BUILDS)
def test_times_ascend_and_each_request_ends_once(build):
    recorded(build).check_times_ascend()
    recorded(build).check_each_request_ends_once()


@pytest.mark.parametrize("build", [build for build in ALL_BUILDS
                                   if not build.endswith(("errors", "dynamic"))])
def test_the_ranks_agree_on_messages_and_collectives(build):
    recorded(build).check_sends_equal_receives()
    recorded(build).check_members_share_their_collectives()


def test_the_programs_make_every_call_of_the_library_that_is_not_local(family):
    seen = {name for build in ALL_BUILDS if build.startswith(family)
            for name in region_calls(recorded(build).report)}
    wanted = calls_to_record(family) - {"MPI_Abort"}  # which the tests of endings make
    if family == "mpich":
        wanted = {name for name in wanted if not NEED_DYNAMIC_PROCESSES.match(name)}
    assert seen == wanted


def test_every_fortran_spelling_of_those_calls_is_intercepted(family):
    wanted = {name.lower() for name in calls_to_record(family)}
    # MPICH's other Fortran symbols lead to the C ones.
    spelling = r"(mpi_\w+?)(_f08)?_" if family == "openmpi" else r"(mpi_\w+?)_f08_"
    symbols = {symbol for symbol in mpi_exports(family)
               if (found := re.fullmatch(spelling, symbol)) and found[1] in wanted}
    assert len(symbols) > 50
    assert symbols - exports(LIBRARIES / "libranktrace.so") == set()


def test_the_library_exports_only_what_it_wraps():
    wrapped = {name.lower() for name in calls_to_record("openmpi") | calls_to_record("mpich")}
    wrapped |= {"mpi_session_init", "mpi_session_finalize"}  # they stand for Init and Finalize
    wrapped |= {"__cyg_profile_func_enter", "__cyg_profile_func_exit", "ompt_start_tool",
                "_exit", "dlclose", "mpi_pcontrol"}
    for symbol in exports(LIBRARIES / "libranktrace.so"):
        call = re.sub(r"^p?mpi[xr]?_(.*?)(_cptr)?(_f08(ts)?(_large)?)?_*$", r"mpi_\1",
                      symbol.lower())
        assert call in wrapped or symbol.startswith("ranktrace_"), symbol


def test_the_library_needs_only_libc():
    needed = re.findall(r"NEEDED.*\[(.*)\]",
                        run("readelf", "-d", LIBRARIES / "libranktrace.so").stdout)
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc.so.6"}
