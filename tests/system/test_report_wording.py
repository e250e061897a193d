"""What the text tells a reader, on runs that are laid out by hand."""

import re

import _otf2 as lib
import pytest

from archives import UNDEFINED, Archive
from harness import ranktrace, ranktrace_json, sample, synth

MS = 10**6


def flowing(*arguments):
    return " ".join(ranktrace("report", *arguments).stdout.split())


class Play(Archive):
    """Each rank's calls follow one another without a pause."""

    def __init__(self, folder, ranks, start_up=10):
        super().__init__(folder, ranks)
        self.now = [0] * ranks
        for rank in range(ranks):
            self.spend(rank, "MPI_Init", start_up)

    def spend(self, rank, name, time, first=None, last=None):
        self.put(rank, self.now[rank], "Enter", name)
        if first:
            self.put(rank, self.now[rank], *first)
        self.now[rank] += time
        if last:
            self.put(rank, self.now[rank], *last)
        self.put(rank, self.now[rank], "Leave", name)

    def message(self, sender, receiver, size=8, time=10, calls=("MPI_Send", "MPI_Recv"),
                blocks=False):
        end = max(self.now[sender], self.now[receiver]) + time
        self.spend(sender, calls[0], end - self.now[sender] if blocks else time,
                   first=("MpiSend", receiver, 0, 0, size))
        self.spend(receiver, calls[1], end - self.now[receiver],
                   last=("MpiRecv", sender, 0, 0, size))

    def barrier(self):
        end = max(self.now) + 10
        for rank, now in enumerate(self.now):
            self.spend(rank, "MPI_Barrier", end - now, first=("MpiCollectiveBegin",),
                       last=("MpiCollectiveEnd", lib.COLLECTIVE_OP_BARRIER, 0, UNDEFINED, 0, 0))

    def finish(self):
        for rank in range(len(self.now)):
            self.spend(rank, "MPI_Finalize", 10)
        return self.close()


@pytest.mark.parametrize("padding", [0, 3, 12])
def test_five_findings_and_a_crash_fit_a_screen(tmp_path, padding):
    folder = tmp_path.joinpath(*["a folder with a long name"] * padding)
    folder.mkdir(parents=True, exist_ok=True)
    play = Play(folder, 6)
    for phase in range(5):
        play.spend(0, f"phase_{phase}_{'of_a_solver_with_a_long_name_' * 3}", 10 * MS)
        for rank in range(1, 6):
            play.message(0, rank, 1 << 3 * phase)
    for rank, call in enumerate(["MPI_Barrier", "MPI_Recv", "MPI_Wait", "MPI_Probe"]):
        play.put(rank, play.now[rank], "Enter", call)
    anchor = play.close()
    text = ranktrace("report", anchor, "--ranks", "0-4").stdout
    assert len(text.splitlines()) <= 45
    assert re.findall(r"^(\d)\. Load imbalance", text, re.M) == list("12345")
    assert "INCOMPLETE" in text and "Try: " in text and "--all" in text
    assert ranktrace("report", anchor, "--all").stdout.count("Try: ") == 5


def test_a_long_name_loses_whole_words(tmp_path):
    words = [f"{letter}{'é' * 8}" for letter in "abcdefghijkl"]
    play = Play(tmp_path, 2)
    play.spend(0, " ".join(words), 10 * MS)
    play.message(0, 1)
    text = ranktrace("report", play.finish()).stdout
    head, tail = re.search(r"(?m)^(aé.*)\.\.(.*?)  ", text).groups()
    assert head.split() == words[:len(head.split())]
    assert tail.split() == words[-len(tail.split()):]


def test_a_death_is_not_dated_to_the_end_of_an_interval(tmp_path):
    play = Play(tmp_path, 2)
    play.spend(0, "work", 10 * MS)
    play.spend(1, "work", 20 * MS)
    anchor = play.close()
    assert "Ranks 0-1 died after this interval." in flowing(anchor, "--to", "5ms")
    assert "no event after 10.0 ms or later." in flowing(anchor, "--to", "15ms")
    assert "no event after 10.0 ms to 20.0 ms." in flowing(anchor, "--to", "1s")


def test_shares_say_when_they_leave_out_a_long_start_up(tmp_path):
    play = Play(tmp_path, 2, start_up=90 * MS)
    play.spend(0, "work", 10 * MS)
    play.message(0, 1)
    text = flowing(play.finish())
    assert "costs 5.00 ms a rank, 50% of the time after Init" in text
    assert "the others spend no time" in text
    assert "Crit. path 10.0 ms after Init, 100% of it in work" in text


def test_a_chain_of_blocked_senders_gets_its_own_advice(tmp_path):
    play = Play(tmp_path, 4)
    for rank in range(4):
        play.spend(rank, "work", 10 * MS)
        if rank < 3:
            play.message(rank + 1, rank, 10**6, blocks=True)
    first = ranktrace_json("report", play.finish())["findings"][0]
    assert (first["kind"], first["region"]) == ("serialisation", "work")
    assert "its message to be received" in first["text"] and "MPI_Isend" in first["advice"]


@pytest.mark.parametrize("last_turn", ["turn", "last_turn"])
def test_a_chain_leaves_separate_imbalances_their_cost(tmp_path, last_turn):
    """Each rank has a turn of 30 ms in the chain, and is alone in one phase of 10 to 13 ms."""
    play = Play(tmp_path, 4)
    for rank in range(3):
        play.spend(rank, "turn", 30 * MS)
        play.message(rank, rank + 1)
    play.spend(3, last_turn, 30 * MS)
    for rank in range(4):
        play.barrier()
        play.spend(rank, f"phase_{rank}", (13 - rank) * MS)
    play.barrier()
    chain, *others = ranktrace_json("report", play.finish())["findings"]
    assert (chain["kind"], chain["region"]) == ("serialisation", "turn")
    assert chain["cost_s"] == pytest.approx(4 * 3 * 0.030, rel=1e-3)
    assert "takes 120 ms, though no rank computes there for more than 30.0 ms" in chain["text"]
    assert [(other["kind"], other["ranks"], other["cost_s"]) for other in others] == [
        ("imbalance", [rank], pytest.approx(3 * (13 - rank) / 1000, rel=1e-3))
        for rank in range(4)]


def test_a_short_chain_beside_much_even_work_is_not_taken_for_chance(tmp_path):
    play = Play(tmp_path, 4)
    for rank in range(4):
        play.spend(rank, "work", 100 * MS)
    for rank in range(3):
        play.spend(rank, "turn", 10 * MS)
        play.message(rank, rank + 1)
    play.spend(3, "last_turn", 10 * MS)
    play.barrier()
    [only] = ranktrace_json("report", play.finish())["findings"]
    assert (only["kind"], only["region"], only["ranks"]) == ("serialisation", "turn", [0, 1, 2, 3])
    assert only["cost_s"] == pytest.approx(4 * 3 * 0.010, rel=1e-3)


def test_transfer_is_not_blamed_on_the_tiny_messages_again(tmp_path):
    play = Play(tmp_path, 2)
    for _ in range(1000):
        play.message(0, 1, time=20000)
    play.message(1, 0, 10**6, time=10 * MS, calls=("MPI_Ssend", "MPI_Mrecv"))
    findings = {finding["kind"]: finding["region"]
                for finding in ranktrace_json("report", play.finish())["findings"]}
    assert findings["tiny_messages"] == "MPI_Send"
    assert findings["transfer"] in ("MPI_Ssend", "MPI_Mrecv")


def test_advice_on_small_collectives_holds_for_picked_ranks(tmp_path):
    trace = synth(tmp_path / "t", "allreduce", 64, 20, "--bytes", 8, "--work", "1us")
    assert "call it less often" in flowing(trace, "--ranks", 5)


def test_the_program_is_computation_in_a_profile_as_in_its_trace():
    traced = ranktrace_json("report", sample("otf2/generated-lammps"))
    profiled = ranktrace_json("report", sample("cubex/scalasca/generated-lammps.scout.cubex"))
    assert profiled["efficiency"]["parallel"] == pytest.approx(traced["efficiency"]["parallel"],
                                                               rel=0.02)


@pytest.fixture
def ring_with_a_gap(tmp_path):
    """Each rank sends 300 messages to the next, and ranks 4 to 7 are lost."""
    trace = synth(tmp_path / "t", "ring", 12, 300, "--ranks-per-node", 4)
    for path in trace.glob("node1.*"):
        path.unlink()
    return trace


def test_a_missing_rank_is_not_judged(ring_with_a_gap):
    text = flowing(ring_with_a_gap, "--ranks", 5)
    assert "holds nothing of the ranks asked for" in text and "Efficiency" not in text


@pytest.mark.parametrize("jobs", [1, 3])
def test_picked_ranks_count_only_their_own_messages(ring_with_a_gap, jobs):
    def report(ranks):
        return ranktrace_json("report", ring_with_a_gap, "--ranks", ranks, "--jobs", jobs)

    apart, beside = report("1,10"), report("3")
    assert apart["messages"]["matched"] == apart["message_sizes"][0]["messages"] == 2 * 300
    assert [apart["unmatched"][key] for key in ("sends", "receives", "earliest")] == [0, 0, []]
    assert (beside["unmatched"]["sends"], beside["unmatched"]["receives"]) == (300, 0)
    assert [message["rank"] for message in beside["unmatched"]["earliest"]] == [3] * 100
