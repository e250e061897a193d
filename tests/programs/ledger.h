/* A test program keeps its own account of its MPI calls, for the tests to hold against the trace.
 * Each rank writes it to ledger.RANK, as lines of "call NAME LINE COUNT" and "fact NAME VALUE".
 *
 * A program is a list of scenarios, and the tests find a scenario's calls by its function's name.
 * With LARGE_COUNT defined, BIG() calls the large-count forms of MPI 4. */
#pragma once

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCENARIO static __attribute__((noinline, used)) void
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define REQUIRE(condition) require(condition, #condition, __LINE__)

#define TRY(name, ...) (tally("MPI_" #name, __LINE__), MPI_##name(__VA_ARGS__))
#define CALL(name, ...) require(TRY(name, __VA_ARGS__) == MPI_SUCCESS, #name, __LINE__)

#ifdef LARGE_COUNT
#define BIG(name, ...) CALL(name##_c, __VA_ARGS__)
typedef MPI_Count big_count;
typedef MPI_Aint big_offset;
#else
#define BIG(name, ...) CALL(name, __VA_ARGS__)
typedef int big_count;
typedef int big_offset;
#endif

#define WORLD MPI_COMM_WORLD
#define WAIT(request) CALL(Wait, request, MPI_STATUS_IGNORE)

static int rank, size;

static struct {
    pthread_mutex_t lock;
    int count;
    struct entry {
        const char *name;
        int line; /* 0 for a fact */
        long value;
    } entries[1024];
} ledger = {.lock = PTHREAD_MUTEX_INITIALIZER};

static inline void require(int holds, const char *what, int line)
{
    if (!holds) {
        fprintf(stderr, "rank %d, line %d: %s failed\n", rank, line, what);
        abort();
    }
}

static inline void ledger_add(const char *name, int line, long value)
{
    pthread_mutex_lock(&ledger.lock);
    struct entry *entry = ledger.entries, *end = entry + ledger.count;
    while (entry < end && (entry->line != line || strcmp(entry->name, name) != 0))
        entry++;
    if (entry == end) {
        REQUIRE(++ledger.count <= LENGTH(ledger.entries));
        *entry = (struct entry){name, line, 0};
    }
    entry->value += value;
    pthread_mutex_unlock(&ledger.lock);
}

static inline void tally(const char *call, int line)
{
    ledger_add(call, line, 1);
}

/* Notes something that only the running program can know. */
static inline void fact(const char *name, long value)
{
    ledger_add(name, 0, value);
}

static inline MPI_Info no_hints(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    return info;
}

/* Follows MPI_Init in a program written for this many ranks. */
static inline void ledger_open(int ranks)
{
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    REQUIRE(size == ranks);
}

static inline int ledger_close(void)
{
    char path[32];
    snprintf(path, sizeof path, "ledger.%d", rank);
    FILE *file = fopen(path, "w");
    if (!file)
        return 1;
    for (const struct entry *entry = ledger.entries; entry < ledger.entries + ledger.count;
         entry++)
        if (entry->line)
            fprintf(file, "call %s %d %ld\n", entry->name, entry->line, entry->value);
        else
            fprintf(file, "fact %s %ld\n", entry->name, entry->value);
    return fclose(file) != 0;
}
