/* Trace-event JSON, for Perfetto: each process's footprint as counters, and its phases, epochs and
 * costliest tasks as slices. */
#include "report/formats/format.h"
#include "stats/text/json.h"

/* Above every pid that Linux gives. */
enum { FIRST_SPARE_ID = 1 << 22 };

/* Slices that overlap need a thread each. */
enum track { TRACK_PHASES, TRACK_EPOCHS, TRACK_FIRST_TASK };

struct trace {
    struct json_writer json;
    int64_t pid;
    int64_t first_track;
    int64_t start_ns; /* of the process, from that of the first */
};

static int64_t microseconds(const struct trace *trace, int64_t time_ns)
{
    return (trace->start_ns + time_ns) / MICROSECOND_NS;
}

static void begin_event(struct trace *trace, const char *type, const char *name, int64_t track,
                        int64_t time_ns)
{
    emit_open(&trace->json, NULL, '{', JSON_ONE_LINE);
    emit_text(&trace->json, "name", name);
    emit_text(&trace->json, "ph", type);
    emit_integer(&trace->json, "pid", trace->pid);
    emit_integer(&trace->json, "tid", trace->first_track + track);
    emit_integer(&trace->json, "ts", microseconds(trace, time_ns));
}

static void begin_arguments(struct trace *trace)
{
    emit_open(&trace->json, "args", '{', JSON_ONE_LINE);
}

static void end_event(struct trace *trace)
{
    emit_close(&trace->json, '}');
    emit_close(&trace->json, '}');
}

static void emit_name(struct trace *trace, const char *what, int64_t track, const char *name)
{
    begin_event(trace, "M", what, track, 0);
    begin_arguments(trace);
    emit_text(&trace->json, "name", name);
    end_event(trace);
}

static void emit_bytes(struct trace *trace, const char *type, const char *name, int64_t time_ns,
                       int64_t bytes)
{
    begin_event(trace, type, name, TRACK_PHASES, time_ns);
    begin_arguments(trace);
    emit_integer(&trace->json, "bytes", bytes);
    end_event(trace);
}

/* The caller adds more arguments, and ends the event. */
static void begin_slice(struct trace *trace, const char *name, int64_t track, int64_t start_ns,
                        int64_t end_ns, int64_t peak_bytes)
{
    begin_event(trace, "X", name, track, start_ns);
    emit_integer(&trace->json, "dur",
                 larger(microseconds(trace, end_ns) - microseconds(trace, start_ns), 0));
    begin_arguments(trace);
    emit_integer(&trace->json, "peak_bytes", peak_bytes);
}

/* A counter keeps its value until the next, so an interval's peak goes at its start. */
static void emit_counters(struct trace *trace, const struct process *process)
{
    int64_t start_ns = 0;
    FOR_EACH (point, process->timeline) {
        emit_bytes(trace, "C", "Heap high", start_ns, point->peak_bytes);
        emit_bytes(trace, "C", "Heap live", point->time_ns, point->live_bytes);
        if (process->mapped.peak_bytes > 0)
            emit_bytes(trace, "C", "Mapped", point->time_ns, point->mapped_bytes);
        if (point->rss_bytes)
            emit_bytes(trace, "C", "RSS", point->time_ns, point->rss_bytes);
        start_ns = point->time_ns;
    }
    emit_bytes(trace, "C", "Heap high", larger(start_ns, process->duration_ns),
               process->totals.live_bytes);
    emit_bytes(trace, "i", "Peak heap", process->totals.peak_time_ns, process->totals.peak_bytes);
}

static void emit_phases(struct trace *trace, const struct process *process)
{
    emit_name(trace, "thread_name", TRACK_PHASES, "Phases");
    FOR_EACH (span, process->spans) {
        begin_slice(trace, span->phase, TRACK_PHASES, span->start_ns, span->end_ns,
                    span->peak_bytes);
        emit_integer(&trace->json, "start_bytes", span->start_bytes);
        emit_integer(&trace->json, "end_bytes", span->end_bytes);
        emit_integer(&trace->json, "depth", span->depth);
        end_event(trace);
    }
}

static void emit_epochs(struct trace *trace, const struct process *process)
{
    if (process->epochs.count < 2)
        return;
    emit_name(trace, "thread_name", TRACK_EPOCHS, "Epochs");
    FOR_EACH (epoch, process->epochs) {
        g_autofree char *number = g_strdup_printf("epoch %ld", epoch->number);
        begin_slice(trace, *epoch->label ? epoch->label : number, TRACK_EPOCHS, epoch->start_ns,
                    epoch->end_ns, epoch->peak_bytes);
        emit_integer(&trace->json, "kept_bytes", epoch->kept_bytes);
        end_event(trace);
    }
}

static void emit_tasks(struct trace *trace, const struct process *process)
{
    int64_t track = TRACK_FIRST_TASK;
    FOR_EACH (task, process->costliest_tasks) {
        g_autofree char *title = g_strconcat("Task on ", task->thread, NULL);
        emit_name(trace, "thread_name", track, title);
        begin_slice(trace, task->name, track++, task->start_ns, task->end_ns,
                    task->figures.peak_bytes);
        emit_integer(&trace->json, "allocations", task->figures.allocations);
        end_event(trace);
    }
}

static void emit_process(struct trace *trace, const struct process *process, bool in_fleet)
{
    g_autofree char *command = command_text(process);
    g_autofree char *member = member_name(process);
    g_autofree char *title = g_strdup_printf("%s (%s)", command, member);
    emit_name(trace, "process_name", TRACK_PHASES, in_fleet ? title : command);
    emit_counters(trace, process);
    emit_phases(trace, process);
    emit_epochs(trace, process);
    emit_tasks(trace, process);
}

void format_trace(const struct profile *profile, const struct format_options *options,
                  struct writer *out)
{
    (void)options;
    struct trace trace = {.json.out = out, .first_track = FIRST_SPARE_ID};
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    bool in_fleet = is_fleet(profile);
    emit_open(&trace.json, NULL, '{', JSON_LINES);
    EMIT_ARRAY (&trace.json, "traceEvents", JSON_LINES)
        FOR_EACH (process, profile->processes) {
            /* After an exec, or on another host, the pid may be taken. */
            bool is_free = g_hash_table_add(pids, GSIZE_TO_POINTER(process->pid));
            trace.pid = is_free ? process->pid : trace.first_track;
            trace.start_ns = process->start_unix_ns - profile->processes.rows->start_unix_ns;
            emit_process(&trace, process, in_fleet);
            trace.first_track += TRACK_FIRST_TASK + (int64_t)process->costliest_tasks.count;
        }
    emit_close(&trace.json, '}');
}
