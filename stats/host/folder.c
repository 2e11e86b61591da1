#include "stats/host/folder.h"

#include "stats/host/sys.h"

#include <dirent.h>
#include <string.h>

void folder_visit(int folder, void (*visit)(void *context, const char *name), void *context)
{
    /* An open file of its own, so that `visit` may list the folder too. */
    AUTO_CLOSED int listing = sys_open_at(folder, ".", O_RDONLY | O_DIRECTORY, 0);
    if (listing < 0)
        return;
    _Alignas(struct dirent64) char entries[1024] = {0};
    for (long bytes; (bytes = SYS(getdents64, listing, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < bytes;) {
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            unsigned short entry_bytes;
            memcpy(&entry_bytes, entries + at + offsetof(struct dirent64, d_reclen), 2);
            at += entry_bytes;
            if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
                visit(context, name);
        }
    }
}
