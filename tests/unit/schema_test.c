#include "report/input/load.h"
#include "stats/text/profile_json.h"
#include "stats/text/save.h"
#include "tests/support/test.h"

static struct scratch scratch;

static size_t bytes_of(const struct field *field);

/* Fails on a hole between two fields that is too wide to be padding. Returns where they end. */
static size_t covered_bytes(const struct field *fields, size_t start)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (const struct field *field = fields; field->key; field++) {
            if (field->offset >= start && field->offset <= round_up(start, sizeof(int64_t))) {
                start = field->offset + bytes_of(field);
                moved = true;
            }
        }
        if (fields == process_fields && start == offsetof(struct process, sites)) {
            start += sizeof(struct call_sites);
            moved = true;
        }
    }
    return round_up(start, sizeof(int64_t));
}

static size_t bytes_of(const struct field *field)
{
    switch (field->kind) {
    case FIELD_FLAG:
        return sizeof(bool);
    case FIELD_CHOICE:
        return sizeof(int);
    case FIELD_LIST:
        ck_assert_msg(covered_bytes(field->members, 0) == field->row_bytes, "%s lacks a field",
                      field->key);
        return sizeof(any_list);
    case FIELD_METRICS: {
        size_t bytes = 0;
        FOR_EACH_METRIC (metric, totals)
            bytes += bytes_of(&field->members[metric]);
        return bytes;
    }
    case FIELD_TEXTS:
        return sizeof(any_list);
    default:
        return field->members ? covered_bytes(field->members, field->kind == FIELD_SECTION)
                              : sizeof(int64_t);
    }
}

TEST(every_member_of_a_process_has_a_row)
{
    ck_assert_uint_eq(covered_bytes(process_fields, 0), sizeof(struct process));
}

/* Gives each field a value of its own. */
static void fill(const struct field *fields, char *row)
{
    static int next = 1;
    for (const struct field *field = fields; field->key; field++) {
        void *value = row + field->offset;
        if (field->kind == FIELD_AMOUNT || field->kind == FIELD_NUMBER)
            *(int64_t *)value = strcmp(field->key, "stack") == 0 ? NO_NODE : next++;
        if (field->kind == FIELD_FLAG || field->kind == FIELD_SECTION)
            *(bool *)value = true;
        if (field->kind == FIELD_CHOICE)
            *(int *)value = 1;
        if (field->kind == FIELD_TEXT)
            *(const char **)value = textf("\"</script>\\ \n\033 é \u2028 %d", next++);
        if (field->kind == FIELD_LIST) {
            any_list list = {scratch_take(&scratch, 2, field->row_bytes), 2};
            fill(field->members, list.rows);
            fill(field->members, list.rows + field->row_bytes);
            memcpy(value, &list, sizeof list);
        } else if (field->kind == FIELD_METRICS) {
            FOR_EACH_METRIC (metric, totals)
                *(int64_t *)(row + field->members[metric].offset) = next++;
        } else if (field->members) {
            fill(field->members, value);
        }
    }
}

TEST(what_is_written_reads_back_the_same)
{
    struct process process = {.command = {(const char *[]){"sort", "-n"}, 2}};
    fill(process_fields, (char *)&process);
    char first[PATH_MAX];
    char second[PATH_MAX];
    ck_assert_int_eq(profile_save("first", &process, &scratch, first), 0);
    struct profile profile;
    GError *error = NULL;
    ck_assert_msg(profile_load((char *[]){first, NULL}, &scratch, &profile, &error), "%s",
                  error ? error->message : "");
    const struct process *read = profile.processes.rows;
    ck_assert_mem_eq(&read->totals, &process.totals, sizeof process.totals);
    ck_assert_str_eq(read->costliest_tasks.rows[1].spans.rows[1].phase,
                     process.costliest_tasks.rows[1].spans.rows[1].phase);
    ck_assert_int_eq(profile_save("second", read, &scratch, second), 0);
    ck_assert_str_eq(file_text(second), file_text(first));
    assert_lacks(file_text(first), "</script>");
    assert_lacks(file_text(first), "\u2028");
}
