#include "stats/size_class.h"

#define TWICE(...) __VA_ARGS__, __VA_ARGS__
#define TIMES_4(...) TWICE(TWICE(__VA_ARGS__))
#define TIMES_8(...) TWICE(TIMES_4(__VA_ARGS__))
#define TIMES_16(...) TWICE(TIMES_8(__VA_ARGS__))
#define TIMES_32(...) TWICE(TIMES_16(__VA_ARGS__))

/* Steps of 16 bytes up to 128, then four classes to each doubling. */
// clang-format off
const uint8_t small_class_by_granule[] = {
    0, 1, 2, 3, 4, 5, 6, 7,
    TWICE(8),     TWICE(9),     TWICE(10),    TWICE(11),
    TIMES_4(12),  TIMES_4(13),  TIMES_4(14),  TIMES_4(15),
    TIMES_8(16),  TIMES_8(17),  TIMES_8(18),  TIMES_8(19),
    TIMES_16(20), TIMES_16(21), TIMES_16(22), TIMES_16(23),
    TIMES_32(24), TIMES_32(25), TIMES_32(26), TIMES_32(27),
};

const uint16_t small_class_bytes[] = {
    16, 32, 48, 64, 80, 96, 112, 128,
    160,  192,  224,  256,
    320,  384,  448,  512,
    640,  768,  896,  1024,
    1280, 1536, 1792, 2048,
    2560, 3072, 3584, 4096,
};
// clang-format on

size_t size_class_of(size_t size)
{
    if (size <= SMALL_MAX_BYTES)
        return size ? small_class_of(size) : 0;
    int doublings = 63 - __builtin_clzl((size - 1) / SMALL_MAX_BYTES);
    return (size_t)smaller(SMALL_CLASSES + doublings, SIZE_CLASSES - 1);
}
