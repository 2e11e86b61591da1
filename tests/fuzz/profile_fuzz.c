#include "report/input/load.h"
#include "report/input/profile_json.h"
#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* Most changes of bytes end at the syntax. Another number gets past it, to the indexes and sums. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "-1",
                                          "-2",
                                          "7",
                                          "40",
                                          "4097",
                                          "65536",
                                          "2147483648",
                                          "4294967297",
                                          "1152921504606846976",
                                          "-1152921504606846976",
                                          "9223372036854775807"};
    size_t start = size ? seed / 64 % size : 0;
    while (start < size && !(start > 0 && data[start - 1] == ' ' && g_ascii_isdigit(data[start])))
        start++;
    size_t end = start;
    while (end < size && g_ascii_isdigit(data[end]))
        end++;
    const char *number = numbers[seed / 4 % COUNT_OF(numbers)];
    size_t length = strlen(number);
    if (seed % 4 == 0 || start == end || size - (end - start) + length > room)
        return LLVMFuzzerMutate(data, size, room);
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = (uint8_t)number[i];
    return size - (end - start) + length;
}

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
