#include "stats/read/growth.h"

#include "stats/wide.h"

enum {
    LEAST_RISE_BYTES = KIB,
    LEAST_RISES = 4,
    LEAST_LATE_RISES = 3,
    UNBROKEN_RISES = 7, /* so many in a row are no chance, whatever else the site does */
    FALLS_IN_RISE = 8,
    RISES_IN_NOISY_SITE = 16,
    STEP_SPREAD = 3, /* a step that is so many times any late one was a filling up */
    QUIET_PARTS_IN_RUN = 8,
};

/* What the floors did from one to another. */
struct course {
    int64_t rises; /* to a new high */
    int64_t fallen_bytes;
    int64_t largest_step_bytes;
    int64_t longest_pause_ns; /* between two rises, beyond a window */
    int64_t most_floors_in_pause;
    size_t first_rise;
    size_t rise_before_last;
    size_t last_rise;
};

static int64_t step_to(const struct floor *floors, size_t at)
{
    return at ? floors[at].bytes - floors[at - 1].bytes : floors[0].bytes;
}

static struct course course_of(const struct site_history *history, size_t first, size_t last)
{
    const struct floor *floors = history->floors;
    struct course course = {.last_rise = first};
    for (size_t at = first + 1; at <= last; at++) {
        course.fallen_bytes += larger(-step_to(floors, at), 0);
        if (floors[at].bytes <= floors[course.last_rise].bytes)
            continue;
        if (course.rises++ == 0) {
            course.first_rise = at;
        } else {
            course.longest_pause_ns =
                larger(course.longest_pause_ns,
                       floors[at].time_ns - floors[course.last_rise].time_ns - history->window_ns);
            course.most_floors_in_pause =
                larger(course.most_floors_in_pause, (int64_t)(at - course.last_rise) - 1);
        }
        course.largest_step_bytes = larger(course.largest_step_bytes, step_to(floors, at));
        course.rise_before_last = course.last_rise;
        course.last_rise = at;
    }
    return course;
}

static size_t floor_before(const struct site_history *history, size_t last, int64_t time_ns)
{
    while (last > 0 && history->floors[last].time_ns > time_ns)
        last--;
    return last;
}

static int64_t per_hour(const struct floor *from, const struct floor *to)
{
    wide rate =
        (wide)larger(to->bytes - from->bytes, 0) * HOUR_NS / larger(to->time_ns - from->time_ns, 1);
    return rate < LARGEST_FIGURE ? (int64_t)rate : LARGEST_FIGURE;
}

/* An array that is regrown by a factor rises ever more seldom, and by ever more. */
static bool grows_by_factor(const struct floor *floors, const struct course *whole)
{
    int64_t step = step_to(floors, whole->last_rise);
    return step >= floors[whole->last_rise].bytes / 4 &&
           step_to(floors, whole->rise_before_last) >= step / 3 &&
           step_to(floors, whole->rise_before_last) < step &&
           floors[whole->rise_before_last].time_ns >= floors[whole->last_rise].time_ns / 3;
}

/* By the clock and by the windows in which the program ran, since it may have been held up. */
static bool slows_down(const struct floor *floors, size_t first, size_t middle, size_t last)
{
    int64_t early_step = (floors[middle].bytes - floors[first].bytes) / (int64_t)(middle - first);
    int64_t late_step = (floors[last].bytes - floors[middle].bytes) / (int64_t)(last - middle);
    return late_step < early_step / 3 &&
           per_hour(&floors[middle], &floors[last]) < per_hour(&floors[first], &floors[middle]) / 3;
}

/* "Late" is the last two thirds of the run, from floors[first]. */
static bool keeps_rising(const struct site_history *history, size_t first, size_t last)
{
    const struct floor *floors = history->floors;
    struct course whole = course_of(history, 0, last);
    struct course late = course_of(history, first, last);
    int64_t rise = floors[last].bytes - floors[first].bytes;
    if (rise < LEAST_RISE_BYTES || whole.rises < LEAST_RISES ||
        late.fallen_bytes > rise / FALLS_IN_RISE)
        return false;
    int64_t quiet_ns = history->duration_ns - floors[late.last_rise].time_ns - history->window_ns;
    if (grows_by_factor(floors, &whole) && whole.fallen_bytes == 0)
        return quiet_ns <= 2 * (whole.longest_pause_ns + history->window_ns);
    if (late.rises < LEAST_LATE_RISES ||
        quiet_ns > larger(history->duration_ns / QUIET_PARTS_IN_RUN, late.longest_pause_ns))
        return false;
    /* A program that was held up as it filled a cache has not paused between bursts. */
    if ((int64_t)(last - late.last_rise) - 1 >
        larger((int64_t)history->count / QUIET_PARTS_IN_RUN, late.most_floors_in_pause))
        return false;
    /* A cache that is nearly full still rises, ever more slowly. */
    size_t middle = floor_before(history, last - 1, floors[last].time_ns / 3 * 2);
    if (middle > first && slows_down(floors, first, middle, last))
        return false;
    bool is_unbroken = late.rises >= UNBROKEN_RISES && late.rises == (int64_t)(last - first);
    return history->largest_fall_bytes == 0 ||
           (rise >= floors[last].bytes / RISES_IN_NOISY_SITE &&
            (is_unbroken || rise > 2 * history->largest_fall_bytes));
}

/* The level from which a rise that reaches floors[first] began. */
static int64_t level_before_rise(const struct floor *floors, size_t first, int64_t usual_step_bytes)
{
    size_t at = first;
    while (step_to(floors, at) >= 0 && step_to(floors, at) <= usual_step_bytes)
        if (at-- == 0)
            return 0;
    /* A step of filling up is taken to hide one of the rise, as large as the next. */
    bool hides_step = at > 0 && at < first && step_to(floors, at) > 0;
    return larger(floors[at].bytes - (hides_step ? step_to(floors, at + 1) : 0), 0);
}

static struct growth measure(const struct site_history *history, size_t first, size_t last)
{
    const struct floor *floors = history->floors;
    struct course whole = course_of(history, 0, last);
    struct course late = course_of(history, first, last);
    bool began_late = !grows_by_factor(floors, &whole) &&
                      floors[late.first_rise - 1].time_ns - floors[first].time_ns >
                          late.longest_pause_ns + history->window_ns;
    int64_t usual_bytes = STEP_SPREAD * late.largest_step_bytes;
    bool holds_only_growth =
        history->largest_fall_bytes == 0 || history->live_bytes - floors[last].bytes <= usual_bytes;
    int64_t end_bytes = larger(floors[last].bytes, holds_only_growth ? history->live_bytes : 0);
    int64_t start_bytes =
        began_late ? floors[first].bytes : level_before_rise(floors, first, usual_bytes);
    return (struct growth){
        end_bytes - start_bytes,
        per_hour(&floors[began_late ? late.first_rise - 1 : first], &floors[last])};
}

struct growth growth_of(const struct site_history *history)
{
    const struct floor *floors = history->floors;
    if (history->count <= LEAST_RISES)
        return (struct growth){0};
    /* What a program frees as it ends was growing all the same. */
    size_t last = history->count - 1;
    while (history->has_exited && last > 1 && step_to(floors, last) < 0 &&
           history->live_bytes <= floors[last].bytes &&
           floors[last].time_ns >= history->duration_ns - history->duration_ns / 4)
        last--;
    /* A program that was held up may have run in few windows of the first third. */
    size_t first = floor_before(history, last - 1, history->duration_ns / 3);
    first = first < last / 3 ? last / 3 : first;
    if (!keeps_rising(history, first, last))
        return (struct growth){0};
    bool is_freed = history->live_bytes < floors[first].bytes / 2 + floors[last].bytes / 2;
    if (is_freed && (!history->has_exited || floors[first].bytes == 0))
        return (struct growth){0};
    return measure(history, first, last);
}
