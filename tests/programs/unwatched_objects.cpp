/* Makes small objects at its first line of input, and at its second deletes them by their size. If
 * the allocator trusted a wrong size there, later blocks of two sizes would share memory. */
#include <cstdio>
#include <cstdlib>
#include <set>

/* clang declares it only on request. */
void operator delete(void *object, std::size_t bytes) noexcept;

enum { COUNT = 5000 };

static long *objects[COUNT];

static void make_objects()
{
    for (long *&object : objects)
        object = new long;
}

static void answer(int done)
{
    std::printf("done %d\n", done);
    (void)std::fflush(stdout);
    char order[64];
    if (std::scanf("%63s", order) != 1)
        std::exit(0);
}

int main()
{
    answer(0);
    make_objects();
    answer(1);
    std::set<size_t> larger;
    for (long *object : objects)
        larger.insert((size_t)object);
    /* Every other one stays, so that no page can go to another size. */
    for (size_t i = 0; i < COUNT; i += 2)
        ::operator delete(objects[i], sizeof(long));
    make_objects();
    size_t reused = 0;
    for (long *object : objects)
        reused += larger.count((size_t)object);
    std::printf("reused %zu\n", reused);
    answer(2);
}
