// A failing new must call the new_handler, then throw or return null; aligned and sized forms must
// pair up. 1,000 arrays of 4,001 bytes stay live, and each is one allocation.
#include "tests/hazards/hazard.h"

#include <cstdint>
#include <new>

struct alignas(256) Wide {
    char bytes[700];
};

struct OutOfRoom : std::bad_alloc {
};

static volatile std::size_t impossible = SIZE_MAX / 4;
static void *volatile sink;
static int handler_calls;

static void give_up_on_third_call()
{
    churn(10);
    if (++handler_calls % 3 == 0)
        std::set_new_handler(nullptr);
}

template <typename Error, typename... Extra> static bool new_throws(Extra... extra)
{
    try {
        sink = ::operator new(impossible, extra...);
    } catch (const Error &) {
        return true;
    }
    return false;
}

int main()
{
    for (int i = 0; i < 1000; i++) {
        Wide *volatile one = new Wide();
        Wide *volatile several = new Wide[3]();
        CHECK(reinterpret_cast<std::uintptr_t>(one) % 256 == 0);
        CHECK(reinterpret_cast<std::uintptr_t>(several) % 256 == 0);
        delete one;
        delete[] several;
        sink = ::operator new(3001);
        ::operator delete(sink, 3001);
        sink = new char[4001]();
    }
    std::set_new_handler(give_up_on_third_call);
    CHECK(new_throws<std::bad_alloc>() && handler_calls == 3);
    std::set_new_handler(give_up_on_third_call);
    CHECK(new_throws<std::bad_alloc>(std::align_val_t(256)) && handler_calls == 6);
    std::set_new_handler(give_up_on_third_call);
    CHECK(::operator new(impossible, std::nothrow) == nullptr &&handler_calls == 9);
    std::set_new_handler([] { throw OutOfRoom(); });
    CHECK(::operator new(impossible, std::nothrow) == nullptr);
    CHECK(new_throws<OutOfRoom>());
    say("new behaved");
    return 0;
}
