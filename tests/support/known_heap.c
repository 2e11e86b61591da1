#include "tests/support/known_heap.h"

#include "tests/support/test.h"

const char *known_heap_profile(const char *path, int bytes)
{
    const char *folder = textf("%s.folder", path);
    assert_status(RUN(HEAPTALLY, "run", "--stacks=all", "-o", folder, "--", PROGRAM("known_heap"),
                      textf("%d", bytes), ODD_NAME),
                  0);
    g_autoptr(GString) text = g_string_new(file_text(file_matching(textf("%s/*.json", folder))));
    const char *quoted = keep(json_dumps(keep(json_string(ODD_FUNCTION)), JSON_ENCODE_ANY));
    ck_assert_uint_gt(g_string_replace(text, "\"read_token\"", quoted, 0), 0);
    file_put(path, text->str);
    return path;
}
