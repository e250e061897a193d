/* Every point-to-point call, and each way that a request can end. Two ranks; 0 mostly sends.
 * Unless a scenario says otherwise, the message with tag T holds T ints. */
#include "ledger.h"

enum {
    ROOM = 100,
    MANY = 3000
};

static int out[ROOM], in[MANY][ROOM];

#define SEND(tag) BIG(Send, out, tag, MPI_INT, 1, tag, WORLD)
#define RECV(tag) BIG(Recv, in[0], ROOM, MPI_INT, 0, tag, WORLD, MPI_STATUS_IGNORE)
#define POST(tag, request) BIG(Irecv, in[tag], ROOM, MPI_INT, 0, tag, WORLD, request)
#define POST_ANY(slot, request)                                                                   \
    BIG(Irecv, in[slot], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, request)

SCENARIO send_modes(void)
{
    static char space[8192];
    MPI_Request requests[12];
    if (rank == 1)
        for (int tag = 1; tag <= 12; tag++)
            POST(tag, &requests[tag - 1]);
    CALL(Barrier, WORLD);
    if (rank == 1) {
        CALL(Waitall, 12, requests, MPI_STATUSES_IGNORE);
        return;
    }
    BIG(Buffer_attach, space, sizeof space);
    BIG(Send, out, 1, MPI_INT, 1, 1, WORLD);
    BIG(Bsend, out, 2, MPI_INT, 1, 2, WORLD);
    BIG(Ssend, out, 3, MPI_INT, 1, 3, WORLD);
    BIG(Rsend, out, 4, MPI_INT, 1, 4, WORLD);
    BIG(Isend, out, 5, MPI_INT, 1, 5, WORLD, &requests[0]);
    BIG(Ibsend, out, 6, MPI_INT, 1, 6, WORLD, &requests[1]);
    BIG(Issend, out, 7, MPI_INT, 1, 7, WORLD, &requests[2]);
    BIG(Irsend, out, 8, MPI_INT, 1, 8, WORLD, &requests[3]);
    BIG(Send_init, out, 9, MPI_INT, 1, 9, WORLD, &requests[4]);
    BIG(Bsend_init, out, 10, MPI_INT, 1, 10, WORLD, &requests[5]);
    BIG(Ssend_init, out, 11, MPI_INT, 1, 11, WORLD, &requests[6]);
    BIG(Rsend_init, out, 12, MPI_INT, 1, 12, WORLD, &requests[7]);
    CALL(Startall, 4, &requests[4]);
    CALL(Waitall, 8, requests, MPI_STATUSES_IGNORE);
    for (int i = 4; i < 8; i++)
        CALL(Request_free, &requests[i]);
    void *detached;
    big_count bytes;
    BIG(Buffer_detach, &detached, &bytes);
}

SCENARIO exchanges(void)
{
    int other = 1 - rank;
    BIG(Sendrecv, out, 1 + rank, MPI_INT, other, 1 + rank, in[0], ROOM, MPI_INT, MPI_ANY_SOURCE,
        MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    BIG(Sendrecv_replace, in[0], 3, MPI_INT, other, 3, other, 3, WORLD, MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
    MPI_Request request;
    BIG(Isendrecv, out, 4, MPI_INT, other, 4, in[0], 4, MPI_INT, other, 4, WORLD, &request);
    WAIT(&request);
    BIG(Isendrecv_replace, in[0], 5, MPI_INT, other, 5, other, 5, WORLD, &request);
    WAIT(&request);
#endif
}

/* Tags 1 to 17 arrive by wildcard: one in MPI_Recv, then two in each wait and test form. */
SCENARIO wildcards(void)
{
    if (rank == 0) {
        for (int tag = 1; tag <= 17; tag++)
            SEND(tag);
        return;
    }
    BIG(Recv, in[0], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Request triples[8][3];
    for (int form = 0; form < 8; form++) {
        POST_ANY(2 * form, &triples[form][0]);
        triples[form][1] = MPI_REQUEST_NULL;
        POST_ANY(2 * form + 1, &triples[form][2]);
    }
    int done, index, indices[3];
    for (int i = 0; i < 3; i += 2)
        WAIT(&triples[0][i]);
    CALL(Waitall, 3, triples[1], MPI_STATUSES_IGNORE);
    for (int left = 2; left; left--)
        CALL(Waitany, 3, triples[2], &index, MPI_STATUS_IGNORE);
    for (int left = 2; left; left -= done)
        CALL(Waitsome, 3, triples[3], &done, indices, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; i += 2 * done)
        CALL(Test, &triples[4][i], &done, MPI_STATUS_IGNORE);
    for (done = 0; !done;)
        CALL(Testall, 3, triples[5], &done, MPI_STATUSES_IGNORE);
    for (int left = 2; left; left -= done)
        CALL(Testany, 3, triples[6], &index, &done, MPI_STATUS_IGNORE);
    for (int left = 2; left; left -= done)
        CALL(Testsome, 3, triples[7], &done, indices, MPI_STATUSES_IGNORE);
}

/* The statuses of MPI_Waitsome are packed, so the one for request 2 stands first. */
SCENARIO given_statuses(void)
{
    if (rank == 0) {
        SEND(6);
        SEND(7);
        return;
    }
    MPI_Status statuses[3];
    int count, done, indices[3];
    BIG(Recv, in[0], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, statuses);
    MPI_Get_count(statuses, MPI_INT, &count);
    REQUIRE(statuses->MPI_SOURCE == 0 && statuses->MPI_TAG == 6 && count == 6);
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    POST_ANY(0, &requests[2]);
    CALL(Waitsome, 3, requests, &done, indices, statuses);
    REQUIRE(done == 1 && indices[0] == 2 && statuses->MPI_TAG == 7);
}

SCENARIO null_peers(void)
{
    MPI_Request requests[3];
    MPI_Message message;
    BIG(Send, out, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD);
    BIG(Recv, in[0], 2, MPI_INT, MPI_PROC_NULL, 2, WORLD, MPI_STATUS_IGNORE);
    BIG(Isend, out, 3, MPI_INT, MPI_PROC_NULL, 3, WORLD, &requests[0]);
    BIG(Irecv, in[0], 4, MPI_INT, MPI_PROC_NULL, 4, WORLD, &requests[1]);
    BIG(Send_init, out, 5, MPI_INT, MPI_PROC_NULL, 5, WORLD, &requests[2]);
    CALL(Start, &requests[2]);
    CALL(Waitall, 3, requests, MPI_STATUSES_IGNORE);
    CALL(Request_free, &requests[2]);
    CALL(Probe, MPI_PROC_NULL, 6, WORLD, MPI_STATUS_IGNORE);
    CALL(Mprobe, MPI_PROC_NULL, 7, WORLD, &message, MPI_STATUS_IGNORE);
    BIG(Mrecv, in[0], 7, MPI_INT, &message, MPI_STATUS_IGNORE);
    BIG(Sendrecv, out, 8, MPI_INT, rank == 0 ? 1 : MPI_PROC_NULL, 8, in[0], 8, MPI_INT,
        rank == 0 ? MPI_PROC_NULL : 0, 8, WORLD, MPI_STATUS_IGNORE);
}

SCENARIO idle_requests(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    int done, index, indices[2];
    BIG(Recv_init, in[0], 1, MPI_INT, 1 - rank, 1, WORLD, &requests[1]);
    WAIT(&requests[0]);
    WAIT(&requests[1]);
    CALL(Waitall, 2, requests, MPI_STATUSES_IGNORE);
    CALL(Waitall, 0, NULL, MPI_STATUSES_IGNORE);
    CALL(Waitany, 2, requests, &index, MPI_STATUS_IGNORE);
    CALL(Waitsome, 2, requests, &done, indices, MPI_STATUSES_IGNORE);
    CALL(Test, &requests[1], &done, MPI_STATUS_IGNORE);
    CALL(Testall, 2, requests, &done, MPI_STATUSES_IGNORE);
    CALL(Testany, 2, requests, &index, &done, MPI_STATUS_IGNORE);
    CALL(Testsome, 2, requests, &done, indices, MPI_STATUSES_IGNORE);
    CALL(Request_free, &requests[1]);
}

SCENARIO persistent(void)
{
    MPI_Request request;
    if (rank == 0)
        BIG(Send_init, out, 9, MPI_INT, 1, 9, WORLD, &request);
    else
        BIG(Recv_init, in[0], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    for (int round = 0; round < 3; round++) {
        CALL(Start, &request);
        WAIT(&request);
    }
    WAIT(&request);
    CALL(Request_free, &request);
}

/* Nobody sends tag 90. Tag 2 has arrived before its receive is cancelled. */
SCENARIO cancels(void)
{
    MPI_Request request;
    if (rank == 0) {
        SEND(2);
        return;
    }
    POST(90, &request);
    CALL(Cancel, &request);
    WAIT(&request);
    POST(2, &request);
    for (int arrived = 0; !arrived;)
        CALL(Request_get_status, request, &arrived, MPI_STATUS_IGNORE);
    CALL(Cancel, &request);
    WAIT(&request);
}

/* Whether a send can be cancelled is up to the library. */
SCENARIO cancelled_send(void)
{
    MPI_Request request;
    MPI_Status status;
    int cancelled;
    BIG(Isend, out, 3, MPI_INT, rank, 3, WORLD, &request);
    CALL(Cancel, &request);
    CALL(Wait, &request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    fact("send_cancelled", cancelled);
    if (!cancelled)
        BIG(Recv, in[0], ROOM, MPI_INT, rank, 3, WORLD, MPI_STATUS_IGNORE);
}

SCENARIO freed_request(void)
{
    MPI_Request request;
    if (rank == 1) {
        RECV(4);
        RECV(5);
        return;
    }
    BIG(Issend, out, 4, MPI_INT, 1, 4, WORLD, &request);
    CALL(Request_free, &request);
    BIG(Issend, out, 5, MPI_INT, 1, 5, WORLD, &request);
    WAIT(&request);
}

/* The two matched messages are received in the opposite order. */
SCENARIO probes(void)
{
    if (rank == 0) {
        for (int tag = 1; tag <= 3; tag++)
            SEND(tag);
        return;
    }
    MPI_Message first, second;
    MPI_Request request;
    int found;
    CALL(Probe, MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE);
    CALL(Iprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
    REQUIRE(found);
    CALL(Mprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, MPI_STATUS_IGNORE);
    CALL(Improbe, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &second, MPI_STATUS_IGNORE);
    REQUIRE(found);
    BIG(Imrecv, in[1], ROOM, MPI_INT, &second, &request);
    WAIT(&request);
    BIG(Mrecv, in[0], ROOM, MPI_INT, &first, MPI_STATUS_IGNORE);
    RECV(3);
}

/* Small sends finish at once and get one shared handle, as may a request to MPI_PROC_NULL. The
 * handles are then waited for through copies. */
SCENARIO shared_handles(void)
{
    if (rank == 1) {
        for (int tag = 1; tag <= 3; tag++)
            RECV(tag);
        return;
    }
    MPI_Request request, copies[4];
    for (int tag = 0; tag <= 3; tag++) {
        BIG(Isend, out, tag, MPI_INT, tag ? 1 : MPI_PROC_NULL, tag, WORLD, &request);
        copies[tag] = request;
    }
    fact("handles_shared", copies[1] == copies[2] && copies[2] == copies[3]);
    WAIT(&copies[3]);
    CALL(Waitall, 3, copies, MPI_STATUSES_IGNORE);
}

/* Types of 2, 3 and 4 doubles with holes. Each is freed while in use, so its handle returns. */
SCENARIO derived_types(void)
{
    for (int doubles = 2; doubles <= 4; doubles++) {
        MPI_Datatype type;
        MPI_Request request;
        MPI_Type_vector(doubles, 1, 2, MPI_DOUBLE, &type);
        MPI_Type_commit(&type);
        if (rank == 0)
            BIG(Isend, out, 2, type, 1, doubles, WORLD, &request);
        else
            BIG(Irecv, in[0], 5, type, 0, doubles, WORLD, &request);
        MPI_Type_free(&type);
        WAIT(&request);
    }
}

/* Each rank sends itself tags 0 to MANY - 1, of TAG % ROOM ints. */
SCENARIO many_requests(void)
{
    static MPI_Request requests[2 * MANY];
    for (int tag = 0; tag < MANY; tag++)
        POST_ANY(tag, &requests[tag]);
    for (int tag = 0; tag < MANY; tag++)
        BIG(Isend, out, tag % ROOM, MPI_INT, rank, tag, WORLD, &requests[MANY + tag]);
    CALL(Waitall, 2 * MANY, requests, MPI_STATUSES_IGNORE);
}

#if MPI_VERSION >= 4
/* Four partitions of five ints, twice. */
SCENARIO partitioned(void)
{
    MPI_Request request;
    if (rank == 0)
        CALL(Psend_init, out, 4, 5, MPI_INT, 1, 20, WORLD, MPI_INFO_NULL, &request);
    else
        CALL(Precv_init, in[0], 4, 5, MPI_INT, 0, 20, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        CALL(Start, &request);
        if (rank == 0) {
            CALL(Pready, 0, request);
            CALL(Pready_range, 1, 2, request);
            CALL(Pready_list, 1, (int[]){3}, request);
        }
        for (int arrived = rank == 0; !arrived;)
            CALL(Parrived, request, 3, &arrived);
        WAIT(&request);
    }
    CALL(Request_free, &request);
}
#endif

int main(void)
{
    static void (*const scenarios[])(void) = {
        send_modes,
        exchanges,
        wildcards,
        given_statuses,
        null_peers,
        idle_requests,
        persistent,
        cancels,
        cancelled_send,
        freed_request,
        probes,
        shared_handles,
        derived_types,
        many_requests,
#if MPI_VERSION >= 4
        partitioned,
#endif
    };
    CALL(Init, NULL, NULL);
    ledger_open(2);
    for (int i = 0; i < LENGTH(scenarios); i++) {
        scenarios[i]();
        CALL(Barrier, WORLD);
    }
    CALL(Finalize, );
    return ledger_close();
}
