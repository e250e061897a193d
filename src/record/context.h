/* Notes how the process is run, as properties, for comparing runs later. The recorder's lock must
 * be held. */
#pragma once

/* The command line, the CPU, and the settings of MPI, networks, OpenMP and environment modules.
 * No other variable is ever stored. */
void context_note_process(void);

/* The CPU binding, and the libraries that were loaded since the last call. */
void context_note_libraries(void);

/* Facts that are the same in many processes, as names and values in turn, ending with NULL. */
void context_note(const char *const *facts);
