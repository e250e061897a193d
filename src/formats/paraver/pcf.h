/* A .pcf is the text form of a trace's labels. */
#pragma once

#include "base/text.h"
#include "formats/paraver/labels.h"

/* Adds what the text defines. The error names the line, but not the file. */
MUST_CHECK bool pcf_parse(struct prv_labels *labels, struct text *text, struct error *error);

void pcf_print(const struct prv_labels *labels, struct buffer *out);
