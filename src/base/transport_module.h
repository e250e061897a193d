/* What a transport module, lib/ranktrace/transport-FAMILY.so, exports. */
#pragma once

#include "base/workers.h"

#define TRANSPORT_JOIN_SYMBOL "ranktrace_transport_join"

/* Starts MPI and fills `transport`. Any failure of MPI, now or later, ends the whole job. */
typedef void transport_join(struct transport *transport,
                            void *(*must_reserve)(struct buffer *buffer, size_t size));
