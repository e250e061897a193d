/* The predicted run as a trace: the recorded events, at the times that a replay gave them. */
#pragma once

#include "replay/replay.h"

/* A view of one job of a replay that kept anchors and did not stall. Its nodes are those of the
 * network. The job's trace and the outcome must outlive it. */
struct trace *predicted_open(const struct replay_plan *plan, const struct outcome *outcome,
                             uint32_t job);
