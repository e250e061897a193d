/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#ifdef __clang_analyzer__
/* cmocka leaves a failed test by longjmp, which its header does not declare. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-*) */
void _fail(const char *file, int line) __attribute__((noreturn));
#endif

/* A path in a folder that is removed when the test program ends. The caller frees it. */
char *scratch_path(const char *name);

/* The next number of a repeatable pseudo-random sequence. */
uint64_t next_random(uint64_t *state);
