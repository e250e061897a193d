/* JSON as the commands print it. */
#pragma once

#include "formats/json.h"

/* Prints the document on standard output, and releases it. */
void json_print(json_t *document);
