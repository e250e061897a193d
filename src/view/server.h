/* The HTTP server of `view`. Other users of the machine can reach it, so it listens on loopback
 * only, and answers only requests that name a loopback host and begin their path with its random
 * token. It serves the embedded page and a viewer's answers, and never opens a file by name. */
#pragma once

#include "view/viewer.h"

enum {
    TOKEN_BYTES = 16
};

struct server {
    int socket;
    uint16_t port;
    char token[2 * TOKEN_BYTES + 1];
    bool compresses; /* worth its time only where the browser is far away */
    struct viewer *viewer;
    struct MHD_Daemon *daemon;
};

/* Takes a port, or any free one for 0, and draws the token. Stop the server whatever this returns.
 */
MUST_CHECK bool server_listen(struct server *server, uint16_t port, struct error *error);

/* Answers on threads of its own from now on. They inherit the caller's signal mask. */
MUST_CHECK bool server_start(struct server *server, struct viewer *viewer, struct error *error);

/* Waits for the requests that are being answered. */
void server_stop(struct server *server);
