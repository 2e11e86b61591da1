// Leaks 192,000 bytes beside a busy cache of 60 MB, once for each way of allocating. The cache and
// the leak share their wrappers and their caller, and have frames of one size unless told not to.
#include <cstdint>
#include <cstdlib>

#define FRAME __attribute__((noinline))
// Keeps a value, and so the frame of a call that would otherwise be a tail call.
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

enum { ENTRIES = 60000, ENTRY_BYTES = 1000, LEAKS = 1000, LEAK_BYTES = 192, TURNS_PER_LEAK = 90 };
enum way { by_malloc, by_new };

static void *entries[ENTRIES];
static volatile uintptr_t frame_ends[2]; // of fill and of leak

template <way Way, int Wrappers> static void *wrap(size_t size);

template <way Way, int Wrappers> __attribute__((always_inline)) inline void *obtain(size_t size)
{
    if constexpr (Wrappers > 0)
        return wrap<Way, Wrappers>(size);
    else if constexpr (Way == by_new)
        return operator new(size);
    else
        return malloc(size);
}

template <way Way, int Wrappers> FRAME static void *wrap(size_t size)
{
    void *block = obtain<Way, Wrappers - 1>(size);
    KEEP(block);
    return block;
}

template <way Way, int Wrappers> FRAME static void fill(void **slot)
{
    volatile char frame[16];
    *slot = obtain<Way, Wrappers>(ENTRY_BYTES);
    frame_ends[0] = reinterpret_cast<uintptr_t>(frame);
}

template <way Way, int Wrappers, int ExtraBytes> FRAME static void leak(void **slot)
{
    volatile char frame[16 + ExtraBytes];
    *slot = obtain<Way, Wrappers>(LEAK_BYTES);
    frame_ends[1] = reinterpret_cast<uintptr_t>(frame);
}

template <way Way, int Wrappers, int ExtraBytes = 0> FRAME static void serve()
{
    void (*volatile const handlers[])(void **) = {fill<Way, Wrappers>,
                                                  leak<Way, Wrappers, ExtraBytes>};
    void (*const release)(void *) = Way == by_new ? +[](void *block) { operator delete(block); }
                                                  : +[](void *block) { free(block); };
    void *lost;
    for (int turn = 0, filled = 0; turn < LEAKS * TURNS_PER_LEAK; turn++) {
        bool leaks = turn % TURNS_PER_LEAK == TURNS_PER_LEAK - 1;
        void **slot = leaks ? &lost : &entries[filled++ % ENTRIES];
        release(leaks ? nullptr : *slot);
        handlers[leaks](slot);
    }
    if (frame_ends[0] - frame_ends[1] != ExtraBytes)
        abort();
    for (void *&entry : entries) {
        release(entry);
        entry = nullptr;
    }
}

int main()
{
    serve<by_malloc, 0>();
    serve<by_malloc, 1>();
    serve<by_malloc, 2>();
    serve<by_malloc, 3>();
    serve<by_malloc, 6, 64>();
    serve<by_malloc, 7>();
    serve<by_new, 0>();
    serve<by_new, 1>();
    serve<by_new, 2>();
    serve<by_new, 3, 64>();
}
