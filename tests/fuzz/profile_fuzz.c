#include "report/input/load.h"
#include "report/input/profile_json.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
    if (!file)
        return 0;
    struct scratch scratch = {0};
    struct field_reader reader = {.scratch = &scratch};
    struct profile_text text = {0};
    struct profile profile;
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    g_autoptr(GError) error = NULL;
    if (profile_text_parse(&text, file, &error) &&
        profile_text_read(&text, &reader, processes, &error) &&
        profile_from_processes(processes, &scratch, &profile, &error))
        write_every_format(&profile, size, &scratch);
    profile_text_clear(&text);
    field_reader_clear(&reader);
    scratch_release(&scratch);
    fclose(file);
    return 0;
}
