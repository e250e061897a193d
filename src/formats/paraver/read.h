/* Reads a Paraver trace, as Extrae, COMPSs or we write it, into the Trace model. */
#pragma once

#include <limits.h>

#include "model/trace.h"

/* The .prv, plain or gzipped, or a folder that holds one. */
bool paraver_recognises(const char *path);

struct trace *paraver_open(const char *path, struct error *error);

/* The .prv that `path` stands for. */
MUST_CHECK bool paraver_find(const char *path, char found[PATH_MAX], struct error *error);
