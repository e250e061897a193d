/* Two ranks meet through a port and through a socket, and then start children. A child is this
 * program with an argument. */
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "ledger.h"

SCENARIO greet(MPI_Comm comm)
{
    int sender;
    CALL(Sendrecv, &rank, 1, MPI_INT, 0, 1, &sender, 1, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE);
    CALL(Comm_disconnect, &comm);
}

SCENARIO through_a_port(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm comm;
    if (rank == 0) {
        CALL(Open_port, MPI_INFO_NULL, port);
        CALL(Publish_name, "meeting", MPI_INFO_NULL, port);
    }
    CALL(Barrier, WORLD);
    if (rank == 0) {
        CALL(Comm_accept, port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &comm);
        CALL(Unpublish_name, "meeting", MPI_INFO_NULL, port);
        CALL(Close_port, port);
    } else {
        CALL(Lookup_name, "meeting", MPI_INFO_NULL, port);
        CALL(Comm_connect, port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &comm);
    }
    greet(comm);
}

SCENARIO through_a_socket(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "meeting"};
    int end = socket(AF_UNIX, SOCK_STREAM, 0);
    MPI_Comm comm;
    if (rank == 0)
        REQUIRE(bind(end, (struct sockaddr *)&address, sizeof address) == 0 &&
                listen(end, 1) == 0);
    CALL(Barrier, WORLD);
    if (rank == 0)
        end = accept(end, NULL, NULL);
    else
        REQUIRE(connect(end, (struct sockaddr *)&address, sizeof address) == 0);
    CALL(Comm_join, end, &comm);
    greet(comm);
}

/* Each rank starts one child. */
SCENARIO spawns(char *path)
{
    char *words[] = {"child", NULL}, **lists[] = {words};
    MPI_Info info = MPI_INFO_NULL;
    MPI_Comm comm;
    if (rank == 0)
        CALL(Comm_spawn, path, words, 1, info, 0, MPI_COMM_SELF, &comm, MPI_ERRCODES_IGNORE);
    else
        CALL(Comm_spawn_multiple, 1, &path, lists, (int[]){1}, &info, 0, MPI_COMM_SELF, &comm,
             MPI_ERRCODES_IGNORE);
    greet(comm);
}

int main(int count, char **words)
{
    CALL(Init, NULL, NULL);
    if (count > 1) {
        MPI_Comm parent;
        MPI_Comm_get_parent(&parent);
        greet(parent);
        return MPI_Finalize();
    }
    ledger_open(2);
    through_a_port();
    through_a_socket();
    for (int turn = 0; turn < size; turn++) {
        if (turn == rank)
            spawns(words[0]);
        CALL(Barrier, WORLD);
    }
    CALL(Finalize, );
    return ledger_close();
}
