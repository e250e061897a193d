/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A path in a folder that is removed when the test program ends. The caller frees it. */
char *scratch_path(const char *name);

/* The next number of a repeatable pseudo-random sequence. */
uint64_t next_random(uint64_t *state);
