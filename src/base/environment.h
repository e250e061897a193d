/* The variables of the environment. Nothing here ends the process. */
#pragma once

/* A variable's value without blanks and line ends around it, or NULL if that leaves nothing: job
 * scripts clear one with `NAME=`, and those saved with CRLF leave a CR behind each. */
const char *environment_value(const char *name);
