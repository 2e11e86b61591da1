// Replaces operator new with one that keeps a header before each block; the C++ library must use
// it too. 1,000 blocks of 4,001 bytes, headers included, stay live.
#include "tests/hazards/hazard.h"

#include <new>
#include <sstream>

static constexpr std::size_t header_bytes = 16;
static long blocks_held;
static void *volatile sink;

void *operator new(std::size_t size)
{
    auto *block = static_cast<char *>(malloc(header_bytes + size));
    CHECK(block != nullptr);
    block[0] = 'h';
    blocks_held++;
    return block + header_bytes;
}

__attribute__((noinline)) void operator delete(void *object) noexcept
{
    char *block = static_cast<char *>(object) - header_bytes;
    CHECK(block[0] == 'h');
    blocks_held--;
    free(block);
}

void operator delete(void *object, std::size_t) noexcept
{
    operator delete(object);
}

int main()
{
    for (int i = 0; i < 1000; i++) {
        std::ostringstream text;
        text << std::string(3000, 'x') << i;
        sink = new (std::nothrow) char[3001];
        delete[] static_cast<char *>(sink);
        sink = new char[4001 - header_bytes];
    }
    CHECK(blocks_held == 1000);
    say("every new was the program's own");
    return 0;
}
