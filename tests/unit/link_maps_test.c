#include "interpose/platform/link_maps.h"
#include "tests/support/test.h"

#include <link.h>
#include <sys/auxv.h>

/* In a build for an old glibc, dladdr is the only other opinion. */
static void assert_found_as_by_glibc(const void *address)
{
    struct dl_find_object ours;
    struct dl_find_object theirs;
    Dl_info info;
    ck_assert_int_eq(link_maps_find_object((void *)address, &ours), 0);
    ck_assert_int_ne(dladdr(address, &info), 0);
    ck_assert_ptr_eq(ours.dlfo_map_start, info.dli_fbase);
    ck_assert_int_eq(_dl_find_object((void *)address, &theirs), 0);
    ck_assert_ptr_eq(ours.dlfo_link_map, theirs.dlfo_link_map);
    ck_assert_ptr_eq(ours.dlfo_eh_frame, theirs.dlfo_eh_frame);
    ck_assert_ptr_nonnull(ours.dlfo_eh_frame);
    ck_assert(ours.dlfo_map_end > address);
}

TEST(the_program_its_libraries_the_loader_and_the_vdso_are_found)
{
    for (int round = 0; round < 2; round++) {
        assert_found_as_by_glibc((void *)getauxval(AT_ENTRY));
        assert_found_as_by_glibc(dlsym(RTLD_DEFAULT, "g_strdup"));
        assert_found_as_by_glibc((void *)_r_debug.r_brk);
        assert_found_as_by_glibc((void *)getauxval(AT_SYSINFO_EHDR));
    }
}

TEST(the_stack_and_the_heap_are_in_no_object)
{
    struct dl_find_object found;
    ck_assert_int_eq(link_maps_find_object(&found, &found), -1);
    ck_assert(!link_maps_cover((uintptr_t)textf("on the heap")));
    ck_assert(!link_maps_cover(0));
}

TEST(a_library_is_found_only_while_it_is_loaded)
{
    void *library = dlopen("libBrokenLocale.so.1", RTLD_NOW);
    struct link_map *map;
    ck_assert_int_eq(dlinfo(library, RTLD_DI_LINKMAP, &map), 0);
    const void *inside = map->l_ld;
    assert_found_as_by_glibc(inside);
    ck_assert_int_eq(dlclose(library), 0);
    link_maps_before_free(map);
    ck_assert(!link_maps_cover((uintptr_t)inside));
}
