/* The profile that a trace's running totals make, without a look at its events. It is all that
 * `record --profile` keeps. */
#pragma once

#include "model/profile.h"

/* Its metrics are time, visits, and the numbers and bytes of messages sent and received. A main
 * thread's time outside all regions and pauses is one call path, "computation". */
struct profile *profile_of_totals(const struct trace *trace);
