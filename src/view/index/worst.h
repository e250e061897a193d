/* Where in the timeline a finding shows best. */
#pragma once

#include "view/index/documents.h"

/* The finding's `show` of docs/view-api.md. */
json_t *worst_instance(const struct subject *subject, const struct finding *finding);
