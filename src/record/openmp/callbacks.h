/* What the OpenMP runtime calls, through its interface for tools (OMPT). */
#pragma once

#include <omp-tools.h>
#include <stdbool.h>

/* False if the runtime does not offer what is needed. */
bool callbacks_register(ompt_function_lookup_t lookup);

/* As the runtime shuts down. */
void callbacks_finish(void);
