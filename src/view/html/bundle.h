/* Joins the files of web/ into one, by the rules at the end of docs/view-api.md. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Appends index.html with its styles and modules inside it, cut in two at a place where a
 * <script> with data may go. */
MUST_CHECK bool bundle_page(struct buffer *before, struct buffer *after, struct error *error);

void put_base64(struct buffer *out, const uint8_t *data, size_t size);
