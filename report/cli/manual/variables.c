#include "report/cli/manual/manual.h"

const struct variable_row other_variables[] = {
    {"HEAPTALLY_DEBUG_PATH",
     "More folders with debug files, binaries or an unpacked image, with colons between them."},
    {"DEBUGINFOD_URLS", "Servers to ask for debug files, if libdebuginfod is installed."},
    {"NO_COLOR", "Turns colour off."},
    {"XDG_CACHE_HOME",
     "Where run keeps a link to the library, if LD_PRELOAD cannot hold its path."},
    {0},
};
