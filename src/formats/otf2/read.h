/* Reads an OTF2 archive into the Trace model. */
#pragma once

#include "model/trace.h"

/* Takes what otf2_recognises accepts. The library needs a file and a megabyte for each location
 * that is open, so the events are converted here, one location at a time, into an event file. A
 * location whose files are missing or damaged is left empty, with a warning. */
struct trace *otf2_open(const char *path, struct error *error);
