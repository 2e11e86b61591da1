/* How reading a record can end. */
#pragma once

enum record_status {
    RECORD_OK,
    RECORD_FOREIGN,       /* not a record, or one still being set up */
    RECORD_OTHER_VERSION, /* made by another heaptally */
    RECORD_DAMAGED,
    RECORD_DETACHED, /* shared memory ran out, and the process went on in private memory */
    RECORD_NO_MEMORY,
};

/* The call sites can be far larger than the rest, so a reader that comes often leaves them out. */
enum record_part { RECORD_WHOLE, RECORD_WITHOUT_SITES };
