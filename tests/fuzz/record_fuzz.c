/* The input is a list of scribbles on a real record, since random bytes would never pass
 * for one. */
#include "report/input/find.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECORD_WORDS = 1 << 15 };

struct scribble {
    uint8_t place[2]; /* which of the words that are in use */
    uint8_t bytes_to_change;
    uint8_t bytes[8];
};

static uint64_t original[RECORD_WORDS];
static uint32_t used_words[RECORD_WORDS];
static size_t used_count;
static int file;

static void make_original(void)
{
    const char *command[] = {BUILD_FOLDER "/tests/programs/uses_everything", "die", NULL};
    /* Its snapshot cannot be saved there, so it leaves nothing but the record. */
    const char *environment[] = {"LD_PRELOAD=" BUILD_FOLDER "/libheaptally.so",
                                 "HEAPTALLY_OUTPUT=/proc/none", "HEAPTALLY_SAMPLE_BYTES=4k", NULL};
    GPid pid;
    struct found_record record;
    if (!g_spawn_async(NULL, (char **)command, (char **)environment,
                       G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &pid,
                       NULL) ||
        waitpid(pid, NULL, 0) != pid || !record_find(pid, &record, NULL) ||
        read(record_open(&record, O_RDONLY, NULL), original, sizeof original) != sizeof original)
        g_error("cannot get a record to start from");
    record_remove(&record);
    for (uint32_t i = 1; i < RECORD_WORDS; i++) {
        if (original[i] || original[i - 1])
            used_words[used_count++] = i;
    }
    file = memfd_create("record", MFD_CLOEXEC);
}

static void write_scribbled(const struct scribble *scribbles, size_t count)
{
    static uint64_t words[RECORD_WORDS];
    memcpy(words, original, sizeof words);
    for (const struct scribble *scribble = scribbles; scribble < scribbles + count; scribble++) {
        uint8_t *word =
            (uint8_t *)&words[used_words[(scribble->place[0] + 256U * scribble->place[1]) %
                                         used_count]];
        for (size_t i = 0; i < sizeof scribble->bytes; i++)
            word[i] = scribble->bytes_to_change >> i & 1 ? scribble->bytes[i] : word[i];
    }
    if (pwrite(file, words, sizeof words, 0) != sizeof words)
        g_error("cannot write the record");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (used_count == 0)
        make_original();
    size_t count = size / sizeof(struct scribble);
    write_scribbled((const struct scribble *)data, count);
    struct scratch scratch = {0};
    struct recovered result;
    enum record_status status = record_recover(file, NULL, RECORD_WHOLE, &scratch, &result);
    if (status == RECORD_OK)
        write_every_format(&(struct profile){{&result.process, 1}}, size, &scratch);
    else if (count == 0)
        g_error("the untouched record %s", record_status_text(status));
    scratch_release(&scratch);
    return 0;
}
