/* The views that are written beside a trace. */
#include <string.h>

#include "formats/paraver/write.h"
#include "formats/paraver/write_parts.h"

const char *const paraver_companions[] = {".pcf",
                                          ".row",
                                          ".mpi_calls.cfg",
                                          ".mpi_profile.cfg",
                                          ".messages.cfg",
                                          ".useful_duration.cfg",
                                          ".parallelism.cfg",
                                          ".functions.cfg",
                                          NULL};

#define MPI_TYPES "window_filter_module evt_type 2 50000001 50000005\n"

static const struct own_view {
    const char *ending;
    const char *name;
    const char *level;
    const char *function;
    const char *compose;
    const char *type_filter;
    const char *more;      /* further lines of the timeline */
    const char *statistic; /* of its table, or NULL */
    bool scaled;           /* the table's columns follow from the data, and leave out 0 */
} views[] = {
    {".mpi_calls.cfg", "MPI calls", "thread", "Last Evt Val", "As Is", "[x,y]", MPI_TYPES, NULL,
     false},
    {".mpi_profile.cfg", "MPI profile", "thread", "Last Evt Val", "As Is", "[x,y]", MPI_TYPES,
     "% Time", false},
    {".messages.cfg", "Bytes between threads", "thread", "State As Is", "As Is", "All", "",
     "Bytes sent", false},
    {".useful_duration.cfg", "Useful duration", "thread", "State Record Dur.", "As Is", "All",
     "window_semantic_module thread State Record Dur. { 1, { 1 1.000000000000 } }\n"
     "window_color_mode window_in_null_gradient_mode\n",
     NULL, false},
    {".parallelism.cfg", "Threads that compute", "appl", "Useful", "As Is", "All",
     "window_noncolor_mode false\n", NULL, false},
    {".functions.cfg", "Time in functions", "thread", "Last Evt Val", "Stacked Val", "=",
     "window_filter_module evt_type 1 60000019\n"
     "window_filter_module evt_type_label 1 \"User function\"\n",
     "Time", true},
};

static void print_timeline(const struct own_view *view, struct buffer *out)
{
    buffer_print(out,
                 "< NEW DISPLAYING WINDOW %s >\nwindow_name %s\nwindow_type single\nwindow_id 1\n"
                 "window_position_x 300\nwindow_position_y 100\nwindow_width 900\n"
                 "window_height 300\nwindow_comm_lines_enabled false\n"
                 "window_flags_enabled false\nwindow_logical_filtered true\n"
                 "window_physical_filtered false\nwindow_comm_fromto true\n"
                 "window_comm_tagsize true\nwindow_comm_typeval true\nwindow_units Microseconds\n"
                 "window_compute_y_max true\nwindow_level %s\n"
                 "window_scale_relative 1.000000000000\nwindow_end_time_relative 1.000000000000\n"
                 "window_begin_time_relative 0.000000000000\n"
                 "window_open true\nwindow_drawmode draw_maximum\n"
                 "window_drawmode_rows draw_maximum\n",
                 view->name, view->name, view->level);
    buffer_print(out,
                 "window_selected_functions { 14, { {cpu, Active Thd}, {appl, Adding}, "
                 "{task, Adding}, {thread, %s}, {node, Adding}, {system, Adding}, "
                 "{workload, Adding}, {from_obj, All}, {to_obj, All}, {tag_msg, All}, "
                 "{size_msg, All}, {bw_msg, All}, {evt_type, %s}, {evt_value, All} } }\n"
                 "window_compose_functions { 9, { {compose_cpu, As Is}, {compose_appl, As Is}, "
                 "{compose_task, As Is}, {compose_thread, %s}, {compose_node, As Is}, "
                 "{compose_system, As Is}, {compose_workload, As Is}, {topcompose1, As Is}, "
                 "{topcompose2, As Is} } }\n%s\n",
                 view->function, view->type_filter, view->compose, view->more);
}

static void print_table(const struct own_view *view, struct buffer *out)
{
    buffer_print(out,
                 "< NEW ANALYZER2D >\nAnalyzer2D.Name: %s\nAnalyzer2D.X: 300\nAnalyzer2D.Y: 450\n"
                 "Analyzer2D.Width: 900\nAnalyzer2D.Height: 400\nAnalyzer2D.ControlWindow: 1\n"
                 "Analyzer2D.DataWindow: 1\nAnalyzer2D.Statistic: %s\n"
                 "Analyzer2D.CalculateAll: True\nAnalyzer2D.HideCols: True\n"
                 "Analyzer2D.HorizVert: Horizontal\nAnalyzer2D.Color: True\n"
                 "Analyzer2D.SortCols: False\nAnalyzer2D.AnalysisLimits: Alltrace\n"
                 "Analyzer2D.ComputeYScale: %s\nAnalyzer2D.Minimum: 0.000000000000\n"
                 "Analyzer2D.Maximum: 1000.000000000000\nAnalyzer2D.Delta: 1.000000000000\n"
                 "Analyzer2D.ComputeGradient: True\nAnalyzer2D.ShortHeaderLabels: False\n\n",
                 view->name, view->statistic, view->scaled ? "True" : "False");
}

void write_view(const char *ending, struct buffer *out)
{
    for (const struct own_view *view = views; view < views + COUNT_OF(views); view++) {
        if (strcmp(view->ending, ending) != 0)
            continue;
        buffer_print(out, "#ParaverCFG\nConfigFile.Version: 3.4\nConfigFile.NumWindows: 1\n\n");
        print_timeline(view, out);
        if (view->statistic)
            print_table(view, out);
    }
}
