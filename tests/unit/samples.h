/* The shared sample files, which lie beside the project. */
#pragma once

#include <limits.h>

/* Skips the test where the samples are absent. */
void sample_path(char path[PATH_MAX], const char *relative);
