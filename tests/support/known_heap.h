/* Profiles of tests/programs/known_heap.c, with names that trouble every format. */
#pragma once

/* Of its phase, tag and thread, and as it is shown where controls are escaped. */
#define ODD_NAME "\"a\\b\";#</script><b>\n\377"
#define ODD_NAME_ESCAPED "\"a\\b\";#</script><b>\\x0a\\xff"

/* What read_token is called in the profile. */
#define ODD_FUNCTION "get;#\"'&"

/* Runs it with every stack taken, and saves the profile at `path`, which it returns. */
const char *known_heap_profile(const char *path, int bytes);

/* The stdout of `heaptally report`, which must succeed and say nothing. */
#define REPORT(...) quiet_output(ARGS(HEAPTALLY, "report", __VA_ARGS__))
