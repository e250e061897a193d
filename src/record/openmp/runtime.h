/* The process's OpenMP runtime, and the recorder's place as its tool. */
#pragma once

#include <stdbool.h>

/* Whether an address lies in the runtime's own library. */
bool runtime_holds(const void *address);

/* From a callback: the return address of the program's call into the runtime, or NULL. */
const void *runtime_find_caller(void);

/* Before a construct that may be the process's first event. */
void runtime_note_use(void);
