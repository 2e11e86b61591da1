/* The protocols that need a fence or a shared_write only where memory is weakly ordered.
 *
 * An aarch64 store reaches all other processors at once. So the model has one memory, and a thread
 * may take its steps in any order that `waits_for` allows. A protocol is two threads and a result
 * that must not happen. The steps that are marked NEEDED are left out or weakened one at a time, and
 * then it must happen. scripts/check-ordering tries both.
 */
mtype = { NOTHING, LOAD, STORE, SHARED_READ, SHARED_WRITE, ORDER_LOADS, ORDER_STORES };

#define STEPS 6
typedef step { mtype kind; byte word; byte value; bool is_done };
step steps[2 * STEPS];
byte count[2];
byte memory[3];

#define WRITER 0
#define READER 1
#define NEEDED(number, strong, weak) (WITHOUT == number -> weak : strong)
#define SEEN(index) steps[STEPS + index].value

inline add(thread, its_kind, its_word, its_value) {
    steps[thread * STEPS + count[thread]].kind = its_kind;
    steps[thread * STEPS + count[thread]].word = its_word;
    steps[thread * STEPS + count[thread]].value = its_value;
    count[thread]++
}

#define KIND(at) steps[at].kind
#define READS(at) (KIND(at) == LOAD || KIND(at) == SHARED_READ)
#define WRITES(at) (KIND(at) == STORE || KIND(at) == SHARED_WRITE)
#define waits_for(later, earlier) ( \
    KIND(earlier) == SHARED_READ || KIND(earlier) == ORDER_LOADS || \
    KIND(later) == SHARED_WRITE || KIND(later) == ORDER_STORES || \
    (KIND(later) == ORDER_LOADS && READS(earlier)) || \
    (KIND(earlier) == ORDER_STORES && WRITES(later)) || \
    ((READS(later) || WRITES(later)) && (READS(earlier) || WRITES(earlier)) && \
     steps[later].word == steps[earlier].word))

#if PROTOCOL == 1
/* record_mark_change, and copy_counts. Words: the sequence, the record's shape. */
inline describe() {
    add(WRITER, SHARED_WRITE, 0, 1); add(WRITER, NEEDED(1, ORDER_STORES, NOTHING), 0, 0);
    add(WRITER, STORE, 1, 1);
    add(READER, SHARED_READ, 0, 0); add(READER, LOAD, 1, 0);
    add(READER, NEEDED(2, ORDER_LOADS, NOTHING), 0, 0); add(READER, SHARED_READ, 0, 0)
}
#define IS_WRONG (SEEN(0) == 0 && SEEN(3) == 0 && SEEN(1) == 1)

#elif PROTOCOL == 2
/* table_append, and copy_header. Words: where a new chunk is, the number of rows. */
inline describe() {
    add(WRITER, STORE, 0, 1); add(WRITER, NEEDED(1, SHARED_WRITE, STORE), 1, 1);
    add(READER, LOAD, 1, 0); add(READER, NEEDED(2, ORDER_LOADS, NOTHING), 0, 0);
    add(READER, LOAD, 0, 0)
}
#define IS_WRONG (SEEN(0) == 1 && SEEN(2) == 0)

#elif PROTOCOL == 3
/* balance_catch_up, and balance_at_mark. Words: the bytes at the peak, its number, the tally. */
inline describe() {
    add(WRITER, STORE, 0, 1); add(WRITER, SHARED_WRITE, 1, 1);
    add(WRITER, NEEDED(1, ORDER_STORES, NOTHING), 0, 0); add(WRITER, STORE, 2, 1);
    add(READER, LOAD, 2, 0); add(READER, NEEDED(2, ORDER_LOADS, NOTHING), 0, 0);
    add(READER, SHARED_READ, 1, 0); add(READER, LOAD, 0, 0)
}
#define IS_WRONG (SEEN(2) == 1 -> SEEN(3) == 0 : SEEN(0) == 1)

#elif PROTOCOL == 4
/* arena_refresh, and a sweep after threads_notice. Words: a stamp, the arena's generation. */
inline describe() {
    add(WRITER, STORE, 0, 1); add(WRITER, NEEDED(1, SHARED_WRITE, STORE), 1, 1);
    add(READER, NEEDED(2, SHARED_READ, LOAD), 1, 0); add(READER, LOAD, 0, 0)
}
#define IS_WRONG (SEEN(0) == 1 && SEEN(1) == 0)

#elif PROTOCOL == 5
/* drop_entry and visit_page, and likewise owners_make_room and owners_entry. Words: whether an array
 * has been given up, a slot in it. */
inline describe() {
    add(WRITER, SHARED_WRITE, 0, 1); add(WRITER, NEEDED(1, ORDER_STORES, NOTHING), 0, 0);
    add(WRITER, STORE, 1, 1);
    add(READER, LOAD, 1, 0); add(READER, NEEDED(2, ORDER_LOADS, NOTHING), 0, 0);
    add(READER, SHARED_READ, 0, 0)
}
#define IS_WRONG (SEEN(0) == 1 && SEEN(2) == 0)

#elif PROTOCOL == 6
/* stamp_write, and visit_page. Words: a size that is kept apart, its stamp. */
inline describe() {
    add(WRITER, STORE, 0, 1); add(WRITER, NEEDED(1, ORDER_STORES, NOTHING), 0, 0);
    add(WRITER, STORE, 1, 1);
    add(READER, LOAD, 1, 0); add(READER, NEEDED(2, ORDER_LOADS, NOTHING), 0, 0);
    add(READER, LOAD, 0, 0)
}
#define IS_WRONG (SEEN(0) == 1 && SEEN(2) == 0)
#endif

init {
    byte at, earlier, done;
    bool may_go;
    describe();
    do
    :: done == 2 * STEPS -> break
    :: else -> atomic {
        select (at : 0 .. 2 * STEPS - 1);
        may_go = !steps[at].is_done;
        for (earlier : at / STEPS * STEPS .. at - 1) {
            may_go = may_go && (steps[earlier].is_done || !waits_for(at, earlier))
        }
        if
        :: may_go && READS(at) -> steps[at].value = memory[steps[at].word]
        :: may_go && WRITES(at) -> memory[steps[at].word] = steps[at].value
        :: else
        fi;
        steps[at].is_done = steps[at].is_done || may_go;
        done = done + may_go;
        at = 0; earlier = 0; may_go = false
    }
    od;
    assert(!IS_WRONG)
}
