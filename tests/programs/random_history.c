/* Usage: random_history SEED THREADS LARGEST_BYTES
 * Threads take turns to allocate, resize and free at random, through three callers and under
 * changing phases and tags. A naive model keeps every block. With each snapshot, a line of JSON
 * gives what the model holds.
 */
#include "heaptally.h"
#include "stats/basics.h"
#include "tests/programs/alignment.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 8,
    NAMES = 4,
    PHASES = 4,
    TAGS = 3,
    CALLERS = 3,
    CELLS = PHASES * NAMES * TAGS,
    MAX_BLOCKS = 3000,
    TURNS = 3000,
    TURNS_PER_SNAPSHOT = 500,
};

static const char *const thread_names[NAMES] = {"a", "b", "c", "d"};
static const char *const phase_names[PHASES] = {"main", "load", "sort", "save"};
static const char *const tag_names[TAGS] = {"", "keys", "rows"};

static struct player {
    pthread_t handle;
    sem_t turn;
    int serial; /* 0: it is to end */
    int name;
    int tag;
    int64_t latest; /* the number of its latest block */
} players[MAX_THREADS];

static struct cell {
    int64_t allocations;
    int64_t allocated_bytes;
    int64_t live_blocks;
    int64_t live_bytes;
    int64_t at_peak_bytes;
    int64_t escaped_blocks;
    int64_t temporaries;
} cells[CELLS + CALLERS]; /* each block is in one of either kind */

static struct block {
    void *address;
    int64_t size;
    int serial;
    int64_t number;
    struct cell *cells[2];
} blocks[MAX_BLOCKS];

static int player_count, largest_bytes, block_count, phase, turn;
static int64_t live_bytes, peak_bytes, peak_blocks, rounding_bytes, phase_peaks[PHASES];
static sem_t turn_over;

static int below(int limit)
{
    return (int)(random() % limit);
}

static void note_level(void)
{
    phase_peaks[0] = larger(phase_peaks[0], live_bytes);
    phase_peaks[phase] = larger(phase_peaks[phase], live_bytes);
    if (live_bytes <= peak_bytes)
        return;
    peak_bytes = live_bytes;
    peak_blocks = block_count;
    for (int i = 0; i < CELLS + CALLERS; i++)
        cells[i].at_peak_bytes = cells[i].live_bytes;
}

static void count(const struct block *block, int sign)
{
    for (size_t i = 0; i < COUNT_OF(block->cells); i++) {
        block->cells[i]->allocations += sign > 0;
        block->cells[i]->allocated_bytes += sign > 0 ? block->size : 0;
        block->cells[i]->live_blocks += sign;
        block->cells[i]->live_bytes += sign * block->size;
    }
    live_bytes += sign * block->size;
    rounding_bytes += sign * ((int64_t)malloc_usable_size(block->address) - block->size);
}

static void *forget_one(const struct player *player)
{
    struct block *victim = &blocks[below(4) ? below(block_count) : block_count - 1];
    void *address = victim->address;
    count(victim, -1);
    victim->cells[0]->escaped_blocks += victim->serial != player->serial;
    victim->cells[1]->temporaries += victim->number == player->latest;
    *victim = blocks[--block_count];
    return address;
}

static void *obtain(const struct player *player, size_t size)
{
    switch (below(16)) {
    case 0:
        return calloc(1, size);
    case 1:
        return memalign(sound_alignment(32UL << below(8)), size);
    case 2:
    case 3:
        return realloc(block_count > 0 && size > 0 ? forget_one(player) : NULL, size);
    default:
        return malloc(size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI): 0 counts too */
    }
}

static void *caller_0(const struct player *player, size_t size)
{
    return obtain(player, size);
}

static void *caller_1(const struct player *player, size_t size)
{
    return obtain(player, size);
}

static void *caller_2(const struct player *player, size_t size)
{
    return obtain(player, size);
}

static void allocate_one(struct player *player)
{
    static __typeof__(obtain) *const callers[CALLERS] = {caller_0, caller_1, caller_2};
    static int64_t numbers;
    int size = below(below(20) ? 300 : largest_bytes + 1);
    int caller = below(50) ? below(2) : 2;
    struct block block = {
        callers[caller](player, (size_t)size),
        size,
        player->serial,
        ++numbers,
        {&cells[(phase * NAMES + player->name) * TAGS + player->tag], &cells[CELLS + caller]}};
    player->latest = block.number;
    blocks[block_count++] = block;
    count(&block, 1);
    note_level();
}

static void play_turn(struct player *player)
{
    int growing_percent = turn / 250 % 2 ? 48 : 62;
    for (int calls = below(40); calls > 0; calls--) {
        if (below(40) == 0) {
            player->tag = player->tag ? 0 : 1 + below(TAGS - 1);
            player->tag ? heaptally_tag_begin(tag_names[player->tag]) : heaptally_tag_end();
        } else if (block_count == 0 || (block_count < MAX_BLOCKS && below(100) < growing_percent)) {
            allocate_one(player);
        } else {
            free(forget_one(player));
        }
    }
}

static void *play(void *argument)
{
    struct player *player = argument;
    pthread_setname_np(pthread_self(), thread_names[player->name]);
    while (sem_wait(&player->turn) == 0 && player->serial) {
        play_turn(player);
        sem_post(&turn_over);
    }
    return NULL;
}

/* A thread that follows another gets its stack, and so the runtime allocates nothing for it. */
static void start(struct player *player)
{
    static int serials;
    *player = (struct player){.serial = ++serials, .name = below(NAMES)};
    sem_init(&player->turn, 0, 0);
    if (player == players)
        pthread_setname_np(pthread_self(), thread_names[player->name]);
    else
        pthread_create(&player->handle, NULL, play, player);
}

static void take_turn(struct player *player)
{
    if (player == players && below(4) == 0) {
        phase = phase ? 0 : 1 + below(PHASES - 1);
        phase ? heaptally_phase_begin(phase_names[phase]) : heaptally_phase_end();
        note_level();
    } else if (player == players) {
        play_turn(player);
    } else if (below(8) == 0) {
        player->serial = 0;
        sem_post(&player->turn);
        pthread_join(player->handle, NULL);
        start(player);
    } else {
        sem_post(&player->turn);
        sem_wait(&turn_over);
    }
}

static void print_figures(const struct cell *cell)
{
    printf("\"allocations\": %ld, \"allocated_bytes\": %ld, \"live_blocks\": %ld, "
           "\"live_bytes\": %ld, \"at_peak_bytes\": %ld, \"escaped_blocks\": %ld, "
           "\"temporaries\": %ld}",
           cell->allocations, cell->allocated_bytes, cell->live_blocks, cell->live_bytes,
           cell->at_peak_bytes, cell->escaped_blocks, cell->temporaries);
}

static void print_model(void)
{
    printf("{\"peak_bytes\": %ld, \"peak_blocks\": %ld, \"live_rounding_bytes\": %ld", peak_bytes,
           peak_blocks, rounding_bytes);
    for (int i = 0; i < PHASES; i++)
        printf(", \"%s\": %ld", phase_names[i], phase_peaks[i]);
    for (int i = 0; i < CELLS; i++) {
        printf("%s{\"phase\": \"%s\", \"arena\": \"%s\", \"tag\": \"%s\", ",
               i ? ", " : ", \"cells\": [", phase_names[i / (NAMES * TAGS)],
               thread_names[i / TAGS % NAMES], tag_names[i % TAGS]);
        print_figures(&cells[i]);
    }
    for (int i = 0; i < CALLERS; i++) {
        printf("%s{", i ? ", " : "], \"callers\": [");
        print_figures(&cells[CELLS + i]);
    }
    puts("]}");
}

/* What the runtime allocates for itself falls in the phase startup. */
__attribute__((constructor)) static void set_up(int argument_count, char **arguments)
{
    if (argument_count != 4)
        exit(2);
    srandom((unsigned)strtol(arguments[1], NULL, 10));
    player_count = (int)strtol(arguments[2], NULL, 10);
    largest_bytes = (int)strtol(arguments[3], NULL, 10);
    sem_init(&turn_over, 0, 0);
    for (int i = 0; i < player_count; i++)
        start(&players[i]);
    print_model();
    heaptally_snapshot("");
}

int main(void)
{
    for (turn = 1; turn <= TURNS; turn++) {
        take_turn(&players[below(player_count)]);
        if (turn % TURNS_PER_SNAPSHOT == 0) {
            print_model();
            heaptally_snapshot("");
        }
    }
    return 0;
}
