#include "stats/record/guests.h"

#include "stats/host/shared.h"
#include "stats/host/sys.h"

#include <errno.h>

void guest_check_in(struct tenancy *host, struct tenancy *guest, uint32_t offset)
{
    guest->older_guest = shared_read(&host->newest_guest);
    while (!__atomic_compare_exchange_n(&host->newest_guest, &guest->older_guest, offset, true,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
}

static bool read_tenancy(int fd, uint32_t offset, struct tenancy *tenancy)
{
    return SYS(pread64, fd, tenancy, sizeof *tenancy, (size_t)offset + TENANCY_OFFSET) ==
               sizeof *tenancy &&
           tenancy->magic == TENANCY_MAGIC;
}

/* A guest cannot see /proc, so its start is looked up here while it runs. */
static struct process_id identify(struct process_id id)
{
    struct process_id running;
    bool is_it = process_identify(id.pid, &running, NULL) == 0 &&
                 running.pid_namespace == id.pid_namespace && running.start_ticks >= id.start_ticks;
    return is_it ? running : id;
}

/* Two who do this at once give the same name, unless the guest ends just then. */
void guests_give_names(int registry, const struct registry_entry *entry)
{
    static const uint32_t yes = 1;
    struct tenancy tenancy;
    AUTO_CLOSED int fd = registry_open_record(registry, entry, O_RDWR);
    if (fd < 0 || !read_tenancy(fd, 0, &tenancy))
        return;
    uint32_t offset = tenancy.newest_guest;
    for (int count = 0; offset && count < MOST_GUESTS && read_tenancy(fd, offset, &tenancy);
         count++, offset = tenancy.older_guest) {
        if (tenancy.needs_no_name || tenancy.id.pid <= 0)
            continue;
        struct registry_entry guest = {identify(tenancy.id), .header_offset = offset};
        int error = registry_link(registry, entry, &guest);
        if (!error || error == -EEXIST)
            SYS(pwrite64, fd, &yes, sizeof yes,
                (size_t)offset + TENANCY_OFFSET + offsetof(struct tenancy, needs_no_name));
    }
}
