/* The keeper starts as a copy of a rank, with its files, CPU binding and directory. */
#pragma once

/* Lets go of those, but for one descriptor, and outlasts the signals that end a job. */
void detach_from_job(int kept_file);
