"""Point-to-point calls and requests; see messages.c, errors.c, polls.c and threads.c."""

import re
from collections import Counter

import pytest
from harness import ranktrace, run
from recording import ANY, builds, recorded

INT = 4
DONE = ("send_done",)


def sent(tag, peer=1):
    return ("send", peer, tag, tag * INT)


def got(tag, peer=0):
    return ("recv", peer, tag, tag * INT)


def events_of(calls, kind):
    return [event for call in calls for event in call.events if event["event"] == kind]


@pytest.fixture(params=builds("messages"))
def messages(request):
    return recorded(request.param)


def test_every_send_mode_has_its_peer_tag_and_bytes(messages):
    names = "Send Bsend Ssend Rsend Isend Ibsend Issend Irsend".split()
    assert messages.story("send_modes", 0)[1:] == [
        *((f"MPI_{name}", sent(tag)) for tag, name in enumerate(names, 1)),
        ("MPI_Startall", *map(sent, range(9, 13))), ("MPI_Waitall", *[DONE] * 8)]
    *posts, _, wait = messages.story("send_modes", 1)
    assert posts == [("MPI_Irecv", ("recv_post", 0, tag)) for tag in range(1, 13)]
    assert wait == ("MPI_Waitall", *map(got, range(1, 13)))
    sends = events_of(messages.scenario("send_modes", 0), "send")
    assert [bool(send.get("request")) for send in sends] == [False] * 4 + [True] * 8
    assert {send["comm_name"] for send in sends} == {"MPI_COMM_WORLD"}


def test_an_exchange_is_a_send_and_a_receive(messages):
    story = messages.story("exchanges", 0)
    assert story[:2] == [("MPI_Sendrecv", sent(1), got(2, peer=1)),
                         ("MPI_Sendrecv_replace", sent(3), got(3, peer=1))]
    if messages.family == "mpich":
        assert [(name, set(events)) for name, *events in story[2:]] == [
            ("MPI_Isendrecv", {sent(4), ("recv_post", 1, 4)}), ("MPI_Wait", {DONE, got(4, 1)}),
            ("MPI_Isendrecv_replace", {sent(5), ("recv_post", 1, 5)}),
            ("MPI_Wait", {DONE, got(5, 1)})]


def test_wildcards_resolve_in_every_wait_and_test_with_statuses_ignored(messages):
    story = messages.story("wildcards", 1)
    assert story[0] == ("MPI_Recv", got(1))
    assert story[1:17] == [("MPI_Irecv", ("recv_post", ANY, ANY))] * 16
    forms = "Wait Waitall Waitany Waitsome Test Testall Testany Testsome".split()
    assert sorted((name, event) for name, *events in story[17:] for event in events) == sorted(
        (f"MPI_{forms[tag // 2 - 1]}", got(tag)) for tag in range(2, 18))
    calls = messages.scenario("wildcards", 1)
    tags = {event.get("request"): event["tag"] for event in events_of(calls, "recv")}
    assert [tags[post["request"]] for post in events_of(calls, "recv_post")] == [*range(2, 18)]


def test_statuses_that_the_program_asks_for_are_read_too(messages):
    assert messages.story("given_statuses", 1) == [
        ("MPI_Recv", got(6)), ("MPI_Irecv", ("recv_post", ANY, ANY)), ("MPI_Waitsome", got(7))]


def test_mpi_proc_null_makes_no_message(messages):
    *story, exchange = messages.story("null_peers", 0)
    assert story[:5] == [
        (f"MPI_{name}", ("null_peer", direction, tag)) for tag, (name, direction) in enumerate(
            [("Send", "send"), ("Recv", "recv"), ("Isend", "send"), ("Irecv", "recv"),
             ("Start", "send")], 1)]
    assert {event[0] for _, *events in story for event in events} == {"null_peer"}
    assert exchange == ("MPI_Sendrecv", sent(8), ("null_peer", "recv", 8))
    assert messages.story("null_peers", 1)[-1] == (
        "MPI_Sendrecv", ("null_peer", "send", 8), got(8))


def test_null_and_inactive_requests_complete_nothing(messages):
    assert messages.story("idle_requests", 0) == []


def test_each_start_of_a_persistent_request_is_one_message(messages):
    assert messages.story("persistent", 0) == [("MPI_Start", sent(9)), ("MPI_Wait", DONE)] * 3
    assert messages.story("persistent", 1) == [
        ("MPI_Start", ("recv_post", ANY, ANY)), ("MPI_Wait", got(9))] * 3


def test_a_receive_is_cancelled_only_if_that_came_in_time(messages):
    assert messages.story("cancels", 1) == [
        ("MPI_Irecv", ("recv_post", 0, 90)), ("MPI_Wait", ("cancelled", "recv", 90)),
        ("MPI_Irecv", ("recv_post", 0, 2)), ("MPI_Wait", got(2))]


def test_a_send_is_cancelled_only_if_the_library_says_so(messages):
    ending = ([("MPI_Wait", ("cancelled", "send", 3))] if messages.facts(0)["send_cancelled"]
              else [("MPI_Wait", DONE), ("MPI_Recv", got(3))])
    assert messages.story("cancelled_send", 0) == [("MPI_Isend", sent(3, peer=0)), *ending]


def test_a_freed_request_is_released_and_its_message_counts(messages):
    assert messages.story("freed_request", 0) == [
        ("MPI_Issend", sent(4)), ("MPI_Request_free", ("released", "send", 4)),
        ("MPI_Issend", sent(5)), ("MPI_Wait", DONE)]


def test_a_matched_probe_posts_the_receive_of_its_message(messages):
    def found(tag):
        return ("probe", 0, tag, tag * INT)

    assert [(name, set(events)) for name, *events in messages.story("probes", 1)] == [
        ("MPI_Probe", {found(3)}), ("MPI_Iprobe", {found(1)}),
        ("MPI_Mprobe", {found(1), ("recv_post", 0, 1)}),
        ("MPI_Improbe", {found(2), ("recv_post", 0, 2)}),
        ("MPI_Wait", {got(2)}), ("MPI_Mrecv", {got(1)}), ("MPI_Recv", {got(3)})]
    calls = messages.scenario("probes", 1)
    assert ({(post["request"], post["tag"]) for post in events_of(calls, "recv_post")}
            == {(recv["request"], recv["tag"]) for recv in events_of(calls, "recv")[:2]})


def test_requests_that_share_a_handle_each_complete(messages):
    assert messages.facts(0)["handles_shared"]
    calls = messages.scenario("shared_handles", 0)
    started = [event["request"] for event in events_of(calls, "send")]
    assert len(set(started)) == 3
    assert sorted(event["request"] for event in events_of(calls, "send_done")) == started


def test_bytes_follow_derived_types_that_are_freed_and_reused(messages):
    for rank, kind in enumerate(["send", "recv"]):
        events = events_of(messages.scenario("derived_types", rank), kind)
        assert [event["bytes"] for event in events] == [2 * 8 * doubles for doubles in (2, 3, 4)]


def test_one_wait_completes_thousands_of_requests(messages):
    name, *events = messages.story("many_requests", 1)[-1]
    assert name == "MPI_Waitall"
    assert events == [("recv", 1, tag, tag % 100 * INT) for tag in range(3000)] + [DONE] * 3000


def test_a_partitioned_transfer_is_one_message_a_start():
    messages = recorded("mpich/messages")
    assert messages.story("partitioned", 0) == [("MPI_Start", sent(20)), ("MPI_Wait", DONE)] * 2
    assert messages.story("partitioned", 1) == [
        ("MPI_Start", ("recv_post", 0, 20)), ("MPI_Wait", got(20))] * 2


def test_a_call_with_a_bad_argument_has_its_error_and_nothing_else(family):
    errors = recorded(f"{family}/errors")
    facts = errors.facts(0)
    assert [call.did for call in errors.scenario("bad_arguments", 0)] == [
        [("failed", error_class)] for name, error_class in facts.items() if "bad." in name]
    assert errors.story("missing_file", 0) == [
        ("MPI_File_open", ("failed", facts["missing_file"]))]
    assert errors.story("afterwards", 0)[1] == ("MPI_Sendrecv", sent(4), got(4, peer=1))
    assert errors.report["messages"]["sent"] == 3 + 2


def test_a_failed_wait_keeps_the_requests_that_succeeded(family):
    errors = recorded(f"{family}/errors")
    _, truncated, _, _, wait = errors.story("truncation", 1)
    assert ("failed", errors.facts(1)["truncated"]) in truncated
    assert {("failed", errors.facts(1)["in_status"]), got(2)} <= set(wait)


def test_a_run_of_polls_is_one_record_with_its_exact_count(family):
    polls = recorded(f"{family}/polls")
    [fold] = polls.scenario("one_site", 0)
    assert (fold.name, fold.count) == ("MPI_Testany", 20000)
    assert 0 < fold.leave["duration_s"] < fold.leave["time_s"] - fold.enter["time_s"]


def test_interleaved_polls_fold_into_one_record_a_site(family):
    calls = recorded(f"{family}/polls").scenario("interleaved_sites", 0)
    assert [(call.name, call.count) for call in calls] == [
        ("MPI_Test", 20000), ("MPI_Iprobe", 20000), ("MPI_Barrier", 1),
        ("MPI_Testall", 20000), ("MPI_Testsome", 20000), ("MPI_Improbe", 20000)]


def test_the_time_between_polls_is_not_time_in_mpi(family):
    [fold] = recorded(f"{family}/polls").scenario("pauses", 0)
    slept = 19 * 0.002
    assert fold.count == 20
    assert fold.leave["time_s"] - fold.enter["time_s"] - fold.leave["duration_s"] >= slept * 0.99


def test_another_call_or_a_success_ends_a_run_of_polls(family):
    calls = recorded(f"{family}/polls").scenario("broken_run", 0)
    assert [(call.name, call.count) for call in calls[:4]] == [
        ("MPI_Test", 100), ("MPI_Send", 1), ("MPI_Test", 200), ("MPI_Send", 1)]
    assert (calls[-1].count, calls[-1].did) == (1, [got(1)])


def test_concurrent_threads_each_keep_their_own_calls(family):
    receives = recorded(f"{family}/threads").of_kind("recv")
    threads = set()
    for tag in range(4):
        own = [event for event in receives if event["tag"] == tag]
        assert [event["bytes"] for event in own] == [i % 64 for i in range(2000)]
        [thread] = {event["thread"] for event in own}
        threads.add(thread)
    assert len(threads - {0}) == 4
    assert Counter(event["tag"] for event in receives)[4] == 200


def test_another_thread_completes_the_requests_of_one_that_has_ended(family):
    threads = recorded(f"{family}/threads")
    posts = {event["request"]: event for event in events_of(threads.scenario("post", 0),
                                                            "recv_post")}
    receives = events_of(threads.scenario("complete", 0), "recv")
    assert len(receives) == 100
    for event in receives:
        post = posts[event["request"]]
        assert event["thread"] == 0 != post["thread"]
        assert (event["tag"], event["bytes"]) == (post["tag"], (post["tag"] - 1000) % 64)


def test_a_run_of_polls_exports_as_one_region_with_its_count(tmp_path):
    trace = recorded("openmpi/polls").trace
    ranktrace("export", trace, "--format", "otf2", "-o", tmp_path / "out")
    text = run("otf2-print", "-Werror", tmp_path / "out" / "traces.otf2").stdout
    [visit] = re.findall(r'^ENTER.*"MPI_Testany".*\n(?:(?!ENTER).*\n)*', text, re.MULTILINE)
    assert re.search(r"\b20000\b", visit)
