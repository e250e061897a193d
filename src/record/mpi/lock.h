/* The lock on the tables of communicators and requests. It is taken before the recorder's lock,
 * and only where several threads may call MPI. Taking turns is not enough: a thread also reads its
 * pending receives when its regions fill its journal, while another is in MPI. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/compiler.h"

extern bool tables_are_shared HIDDEN;
extern pthread_mutex_t tables_mutex;

static ALWAYS_INLINE void tables_lock(void)
{
    if (UNLIKELY(tables_are_shared))
        pthread_mutex_lock(&tables_mutex);
}

static ALWAYS_INLINE void tables_unlock(void)
{
    if (UNLIKELY(tables_are_shared))
        pthread_mutex_unlock(&tables_mutex);
}
