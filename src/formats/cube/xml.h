/* The narrow XML that CubeLib accepts: no comments, no numbered characters, double quotes only,
 * and the short form only for `attr` and `dim`. */
#pragma once

#include "analysis/grids.h"

/* Any bytes as text. U+FFFD stands for what XML cannot hold, and a blank for a carriage return.
 * What exceeds half a mebibyte is cut. */
void xml_text(struct buffer *xml, const char *text);

void xml_element(struct buffer *xml, const char *name, const char *text);

/* ` name="value"`, inside a tag. */
void xml_attribute(struct buffer *xml, const char *name, const char *value);

/* An `attr` element, unless the value is empty. */
void xml_attr(struct buffer *xml, const char *key, const char *value);

/* `ids` has each location's id in the file, or NONE. */
void xml_cart(struct buffer *xml, const struct grid *grid, const uint32_t *ids);
