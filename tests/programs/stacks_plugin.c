/* Built three times, with frames of two sizes. All call malloc from the same offset. */
#include <stdlib.h>

#ifdef TWIN
#define ALLOCATE large_frame
enum { FRAME_BYTES = 800 };
#elif defined EQUAL
#define ALLOCATE equal_frame
enum { FRAME_BYTES = 200 };
#else
#define ALLOCATE small_frame
enum { FRAME_BYTES = 200 };
#endif

void *ALLOCATE(size_t size);

void *ALLOCATE(size_t size)
{
    volatile char frame[FRAME_BYTES];
    frame[0] = 0;
    return malloc(size + (size_t)frame[0]);
}
