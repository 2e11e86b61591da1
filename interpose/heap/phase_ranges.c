#include "interpose/heap/phase_ranges.h"

#include "interpose/platform/descriptors.h"
#include "interpose/platform/environment.h"
#include "interpose/stacks/points.h"
#include "stats/host/shared.h"
#include "stats/host/sys.h"
#include "stats/settings/phase_source.h"
#include "stats/sites/tree.h"

#include <errno.h>

struct module_phases {
    uint32_t count;
    const struct phase_range *ranges;
    const char *names;
};

struct inquiry {
    const struct module *module;
    struct module_phases *phases;
    bool is_answered;
};

/* All under the lock of the return points. */
static struct scratch memory;
static char
    source[PHASE_SOCKET_BYTES + PHASE_SECRET_BYTES]; /* a title may overwrite the variable */
static struct number_map phases_by_module;

static bool receive(int channel, void *to, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        long count = SYS(read, channel, (char *)to + done, bytes - done);
        if (count <= 0 && count != -EINTR)
            return false;
        done += (size_t)larger(count, 0);
    }
    return true;
}

static bool send_question(int channel, const struct module *module)
{
    static struct phase_question question;
    struct sockaddr_un address = phase_source_address(source);
    memset(&question, 0, sizeof question);
    memcpy(question.secret, source + PHASE_SOCKET_BYTES, sizeof question.secret);
    stored_module_fill(&question.module, &module->file);
    long result;
    while ((result = SYS(connect, channel, &address, sizeof address)) == -EINTR) {
    }
    return result == 0 &&
           SYS(sendto, channel, &question, sizeof question, MSG_NOSIGNAL) == sizeof question;
}

static void inquire(void *context)
{
    struct inquiry *inquiry = context;
    AUTO_CLOSED int channel = (int)SYS(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct phase_answer answer = {0};
    if (channel < 0 || !send_question(channel, inquiry->module) ||
        !receive(channel, &answer, sizeof answer))
        return;
    struct phase_range *ranges = scratch_take(&memory, answer.range_count, sizeof *ranges);
    char *names = scratch_take(&memory, (size_t)answer.name_bytes + 1, 1);
    if (!ranges || !names || !receive(channel, ranges, answer.range_count * sizeof *ranges) ||
        !receive(channel, names, answer.name_bytes))
        return;
    for (uint32_t i = 0; i < answer.range_count; i++)
        if (ranges[i].name >= answer.name_bytes || ranges[i].outer > i)
            return;
    *inquiry->phases = (struct module_phases){answer.range_count, ranges, names};
    inquiry->is_answered = true;
}

static const struct module_phases *phases_of(const struct module *module)
{
    uint64_t known = map_get(&phases_by_module, (uintptr_t)module);
    if (known)
        return (const struct module_phases *)known;
    struct inquiry inquiry = {module, scratch_take(&memory, 1, sizeof *inquiry.phases), false};
    if (inquiry.phases && map_put(&phases_by_module, (uintptr_t)module, (uintptr_t)inquiry.phases))
        descriptors_apart(inquire, &inquiry);
    if (!inquiry.is_answered)
        shared_write(&phase_marks_are_missing, true);
    return inquiry.phases;
}

/* A link to the last range that starts at or before `offset`. */
static uint32_t last_started(const struct module_phases *phases, uint64_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = phases->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (phases->ranges[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct phase_mark *marks_at(const struct module *module, uintptr_t address)
{
    const struct module_phases *phases = phases_of(module);
    if (!phases)
        return NULL;
    uint64_t call = address - module->segments.bias - 1;
    const struct phase_mark *outermost = NULL;
    for (uint32_t link = last_started(phases, call); link; link = phases->ranges[link - 1].outer) {
        const struct phase_range *range = &phases->ranges[link - 1];
        struct phase_mark *mark = call < range->end ? scratch_take(&memory, 1, sizeof *mark) : NULL;
        if (mark) {
            *mark = (struct phase_mark){phases->names + range->name, outermost};
            outermost = mark;
        }
    }
    return outermost;
}

void phase_ranges_boot(void)
{
    memcpy(source, shim_settings.phase_source, strnlen(shim_settings.phase_source, sizeof source));
    points_find_marks = marks_at;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        const struct module *module = module_at((uintptr_t)map->l_ld, &memory);
        if (module && module != module_at((uintptr_t)source, &memory))
            phases_of(module);
    }
}
