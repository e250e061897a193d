/* What the files of the replay command share. */
#pragma once

#include "cli/cli.h"
#include "cli/json.h"
#include "cli/page.h"
#include "replay/placement/hosts.h"
#include "replay/tracer_config.h"

struct replay_request {
    const char *network;
    const char *tracer_config; /* NULL unless the command has TraceR's form */
    char **traces;             /* otherwise; ends with NULL */
    int model;                 /* an enum network_model */
    const char *place;
    struct cli_list settings;
    uint64_t iterations;
    uint32_t threads;
    picoseconds end;
    uint64_t timer_frequency;
    bool skip_init;
    bool json;
    bool force;
    const char *output;
    const char *tables;
    const char *rankfile;
    const char *slurm_hostfile;
    const char *hosts;
    struct transport *transport;
};

/* The jobs, which all points of a sweep share. */
struct workload {
    struct tracer_config config;
    ARRAY(struct replay_job) jobs; /* without slots */
    uint32_t ranks;
    struct host_list hosts;
};

/* One network with one placement, and what the replay found there. */
struct point {
    const struct replay_request *request;
    const struct workload *workload;
    char **settings; /* "KEY=VALUE" for each --set */
    struct network *network;
    struct protocol protocol;
    struct placement placement;
    struct replay_job *jobs;
    struct replay_plan plan;
    struct outcome outcome;
    picoseconds *alone; /* each job's time without the others, or NULL */
    struct {
        bool known;
        double hop_bytes;
        double linear_hop_bytes;
        picoseconds linear_time;
    } gain; /* of a placement that was searched for */
};

static inline bool request_prints(const struct replay_request *request)
{
    return !request->transport || request->transport->index == 0;
}

static inline double in_seconds(picoseconds time)
{
    return (double)time / PS_PER_SECOND;
}

/* How much longer a job takes beside the others than alone. */
static inline double point_slowdown(const struct point *point, uint32_t job)
{
    return point->alone && point->alone[job]
               ? (double)point->outcome.jobs[job].time / (double)point->alone[job]
               : 1;
}

/* workload.c. Close the workload whatever this returns. */
MUST_CHECK bool workload_open(struct workload *workload, const struct replay_request *request,
                              struct remarks *remarks, struct error *error);
void workload_close(struct workload *workload);

/* One job for each of the workload's, without slots. `traffic` is by job, or NULL. */
struct placement workload_placement(const struct workload *workload,
                                    const struct traffic *traffic);

/* A program written for TraceR switches its recording off after the part to be replayed. */
bool is_tracers_excerpt(const struct replay_request *request, const struct trace *trace);

/* sweep.c: how many points the settings make. Exits on wrong usage. */
size_t sweep_size(const struct command *command, const struct cli_list *settings);

/* What stands before the "=". Release it with free(). */
char *setting_key(const char *setting);

/* The settings of one point, the last key varying fastest. Free each, and the list. */
char **sweep_settings(const struct cli_list *settings, size_t index);

/* point.c: opens the network of one point of the sweep. Close the point whatever this returns. */
MUST_CHECK bool point_open(struct point *point, const struct replay_request *request,
                           const struct workload *workload, size_t index, struct remarks *remarks,
                           struct error *error);

/* Places the jobs and replays them. */
MUST_CHECK bool point_run(struct point *point, struct error *error);
void point_close(struct point *point);

/* files.c: exits if the flags that name files contradict each other. */
void files_check_usage(const struct command *command, const struct replay_request *request);

/* Fails early if a file that was asked for cannot be written. */
MUST_CHECK bool files_check(const struct replay_request *request, const struct workload *workload,
                            size_t job_count, struct error *error);
MUST_CHECK bool files_write(const struct point *point, struct error *error);
MUST_CHECK bool files_write_graph(const struct point *point, struct error *error);

/* text.c */
struct label label_predicted(picoseconds time);
void text_network(struct buffer *text, const struct network *network);
void text_summary(const struct point *point);
void text_gain(struct page *page, const struct point *point);
void text_sweep_row(struct text_table *table, const struct point *point);

/* notices.c: says on standard error what limits the prediction, and who stalled. */
void notices_say(const struct point *point);

/* Says the remarks from `first` on. */
void remarks_say(const struct remarks *remarks, size_t first);

/* The call that a rank stalled in, and the name of an omission. */
const char *stall_call(const struct point *point, const struct stall *stall);
const char *omission_name(const struct trace *trace, const struct omission *omission);

/* tracer_lines.c: the lines that scripts written for TraceR look for. */
void tracer_lines_print(const struct point *point);

/* document.c */
json_t *point_json(const struct point *point);
json_t *gain_json(const struct point *point);
