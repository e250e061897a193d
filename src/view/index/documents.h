/* The answers that are the same for every request, and so are made with the index.
 * docs/view-api.md lists their keys. */
#pragma once

#include "view/index/build.h"
#include "view/index/timeline.h"

struct subject {
    const struct index_sources *sources;
    const struct profile *profile;
    const struct lanes *lanes;
    const struct timeline *timeline; /* NULL without one */
    bool has_messages;
};

/* Whether a thread only waits there for other threads or for tasks. */
bool region_idles(const struct region *region);

json_t *document_run(const struct subject *subject);
json_t *document_report(const struct subject *subject);
json_t *document_topologies(const struct subject *subject);
json_t *document_histograms(const struct subject *subject);

/* One of the `metrics` of `trees`, whose `paths` and `totals` are still empty. */
json_t *document_metric(const struct metric *metric);
