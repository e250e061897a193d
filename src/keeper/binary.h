/* An executable's file, read for its symbols. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

struct binary {
    int file;
    Elf *elf;
};

/* False if the file cannot be read or is no ELF; otherwise close it. */
bool binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

typedef bool symbol_test(const char *name, const GElf_Sym *symbol);

/* Whether one of its symbols, dynamic or not, passes the test. */
bool binary_has_symbol(const struct binary *binary, symbol_test *test);
