/* Links jemalloc and mixes mallocx, rallocx and sdallocx with malloc and free: all must share one
 * heap. 1,000 blocks of 4,001 bytes from mallocx stay live, and none of 3,001 or 5,001 bytes. */
#include "tests/hazards/hazard.h"

#include <jemalloc/jemalloc.h>
#include <stdint.h>

int main(void)
{
    const char *version;
    size_t length = sizeof version;
    CHECK(mallctl("version", &version, &length, NULL, 0) == 0);
    for (int i = 0; i < 1000; i++) {
        char *kept = mallocx(4001, MALLOCX_ALIGN(64) | MALLOCX_ZERO);
        CHECK(kept != NULL && (uintptr_t)kept % 64 == 0 && kept[4000] == 0);

        char *extended = mallocx(3001, 0);
        CHECK(extended != NULL);
        free(extended);

        char *standard = malloc(3001);
        CHECK(standard != NULL && sallocx(standard, 0) >= nallocx(3001, 0));
        CHECK(xallocx(standard, 3001, 0, 0) >= 3001);
        strcpy(standard, "moved");
        standard = rallocx(standard, 5001, 0);
        CHECK(standard != NULL && strcmp(standard, "moved") == 0);
        sdallocx(standard, 5001, 0);

        standard = malloc(3001);
        CHECK(standard != NULL);
        sdallocx(standard, 3001, 0);
    }
    void *tiny[100];
    for (int i = 0; i < 100; i++)
        CHECK((tiny[i] = mallocx(16, MALLOCX_ALIGN(16))) != NULL);
    for (int i = 0; i < 100; i++)
        dallocx(tiny[i], 0);
    say("both interfaces share one heap");
    return 0;
}
