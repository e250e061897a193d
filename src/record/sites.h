/* Call sites, numbered as the process first meets them. The recorder's lock must be held. */
#pragma once

#include "store/mpi_calls.h"

#include <stdbool.h>
#include <stdint.h>

/* Addresses leave their top bits free. Address 0 stands for "somewhere". */
static inline uint64_t site_key(enum mpi_call_id call, const void *return_address)
{
    return (uintptr_t)return_address ^ ((uint64_t)call + 1) << 52;
}

/* The site's id, defined if it is new; NONE if there are too many to add this one. */
uint32_t sites_intern(enum mpi_call_id call, const void *return_address);

/* The same for a function or a region, by its key (record/regions/paths.h). */
uint32_t sites_intern_region(uint64_t key);

/* Defines a counter for this process, if it is new. False if memory ran out. */
bool sites_intern_counter(uint32_t counter);

/* Forgets a function whose module is gone, as another may come to its address. */
void sites_drop_function(uint64_t key);

/* In a forked child: nothing is defined yet. */
void sites_forget(void);
