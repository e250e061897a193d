/* The one-file page: the files of web/, and as many of a viewer's answers as fit. */
#pragma once

#include "base/progress.h"
#include "view/viewer.h"

/* What mail servers let through, in bytes. */
#define MOST_HTML_BYTES ((size_t)10 * 1000 * 1000)

/* Appends a page of at most `limit` bytes to `page`, and to `note` the sentences with which it
 * says what it holds. */
MUST_CHECK bool html_make(struct viewer *viewer, size_t limit, struct progress *progress,
                          struct buffer *page, struct buffer *note, struct error *error);
