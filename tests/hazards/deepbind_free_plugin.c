/* Frees the caller's block and one made by libc, and returns a new block of 4,001 bytes. */
#include "tests/hazards/hazard.h"

char *plugin_replace(char *text)
{
    char *joined;
    CHECK(text != NULL && asprintf(&joined, "%s and plugin", text) > 0);
    free(text);
    char *result = malloc(4001);
    CHECK(result != NULL);
    strcpy(result, joined);
    free(joined);
    return result;
}
