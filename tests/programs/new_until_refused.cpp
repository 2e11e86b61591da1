// Holds blocks of 1 MiB until new throws, frees one, and allocates again.
#include "heaptally.h"

#include <cstdio>
#include <new>

int main()
{
    static char *blocks[1024];
    int count = 0;
    heaptally_phase_begin("filling");
    try {
        for (; count < 1024; count++)
            blocks[count] = new char[1 << 20];
    } catch (const std::bad_alloc &) {
        bool quiet_refusal = new (std::nothrow) char[1 << 20] == nullptr;
        delete[] blocks[0];
        blocks[0] = new char[1 << 19];
        std::printf("bad_alloc after %d%s\n", count, quiet_refusal ? ", and null" : "");
    }
    return 0;
}
