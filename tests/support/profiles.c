#include "tests/support/test.h"

#include <stdlib.h>

static const char *shown(const json_t *value)
{
    return textf("%.2000s", (char *)keep(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY)));
}

json_t *parse_json(const char *text)
{
    json_error_t error;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    ck_assert_msg(root, "not JSON (line %d: %s):\n%.2000s", error.line, error.text, text);
    identities_hold_profile(keep(root));
    return root;
}

static int by_start(const void *a, const void *b)
{
    int64_t first = json_integer_value(json_object_get(a, "start_unix_ns"));
    int64_t second = json_integer_value(json_object_get(b, "start_unix_ns"));
    return (first > second) - (first < second);
}

static json_t *load_files(const char *pattern, bool with_snapshots)
{
    g_autoptr(GSList) found = NULL;
    for (char **path = files_matching(pattern); *path; path++) {
        if (!with_snapshots && g_pattern_match_simple("*.snapshot-*.json", *path))
            continue;
        json_t *rows = value_at(parse_json(file_text(*path)), "processes");
        for (size_t i = 0; i < json_array_size(rows); i++)
            found = g_slist_append(found, json_array_get(rows, i));
    }
    found = g_slist_sort(found, by_start);

    json_t *processes = keep(json_array());
    for (GSList *link = found; link; link = link->next)
        json_array_append(processes, link->data);
    return processes;
}

json_t *load_processes(const char *pattern)
{
    return load_files(pattern, true);
}

json_t *final_processes(const char *folder)
{
    return load_files(textf("%s/*.json", folder), false);
}

json_t *final_process(const char *folder)
{
    json_t *processes = final_processes(folder);
    ck_assert_msg(json_array_size(processes) == 1, "%zu final profiles in %s, not one",
                  json_array_size(processes), folder);
    return json_array_get(processes, 0);
}

json_t *await_snapshot(const char *folder, pid_t pid, int number)
{
    const char *snapshot = textf("%s/*.%d.snapshot-%d.json", folder, pid, number);
    WAIT_UNTIL(files_count(snapshot) > 0);
    return value_at(load_processes(snapshot), "0");
}

static json_t *step_into(json_t *value, const char *step, size_t length)
{
    if (!json_is_array(value))
        return json_object_getn(value, step, length);
    long index = strtol(step, NULL, 10);
    return json_array_get(value, (size_t)index + (index < 0 ? json_array_size(value) : 0));
}

json_t *value_at(json_t *root, const char *path)
{
    json_t *value = root;
    for (const char *step = path; *step; step += *step == '.') {
        size_t length = strcspn(step, ".");
        value = step_into(value, step, length);
        step += length;
    }
    if (!value)
        ck_abort_msg("no %s in %s", path, shown(root));
    return value;
}

int64_t int_at(json_t *root, const char *path)
{
    json_t *value = value_at(root, path);
    if (!json_is_integer(value))
        ck_abort_msg("%s is not an integer: %s", path, shown(value));
    return json_integer_value(value);
}

const char *string_at(json_t *root, const char *path)
{
    json_t *value = value_at(root, path);
    if (!json_is_string(value))
        ck_abort_msg("%s is not a string: %s", path, shown(value));
    return json_string_value(value);
}

json_t *find_row(json_t *rows, const char *key, const char *text)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (strcmp(string_at(json_array_get(rows, i), key), text) == 0)
            return json_array_get(rows, i);
    }
    return NULL;
}

json_t *row_named(json_t *root, const char *table, const char *name)
{
    json_t *row = find_row(value_at(root, table), "name", name);
    ck_assert_msg(row, "no \"%s\" in %s: %s", name, table, shown(value_at(root, table)));
    return row;
}

json_t *process_with_pid(json_t *processes, pid_t pid)
{
    for (size_t i = json_array_size(processes); i-- > 0;) {
        if (int_at(json_array_get(processes, i), "pid") == pid)
            return json_array_get(processes, i);
    }
    ck_abort_msg("no profile of process %d among %zu", pid, json_array_size(processes));
}

int64_t sum_of(json_t *rows, const char *path)
{
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += int_at(json_array_get(rows, i), path);
    return sum;
}

json_t *recovered_process(pid_t pid)
{
    struct job *report = RUN(HEAPTALLY, "report", "--format=json", textf("%d", pid));
    return process_with_pid(value_at(parse_json(assert_status(report, 0)->out), "processes"), pid);
}
