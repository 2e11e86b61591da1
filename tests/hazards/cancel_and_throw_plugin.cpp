// Three thread functions that leave a scope by unwinding; each counts its destructors.
#include "tests/hazards/hazard.h"

#include <stdexcept>

namespace
{
struct Guard {
    int *destroyed;

    ~Guard()
    {
        churn(10);
        ++*destroyed;
    }
};
} // namespace

extern "C" void *plugin_throw(void *destroyed)
{
    for (int i = 0; i < 1000; i++) {
        try {
            Guard guard{static_cast<int *>(destroyed)};
            throw std::runtime_error("expected");
        } catch (const std::runtime_error &error) {
            CHECK(strcmp(error.what(), "expected") == 0);
        }
    }
    return nullptr;
}

extern "C" void *plugin_exit(void *destroyed)
{
    Guard guard{static_cast<int *>(destroyed)};
    pthread_exit(nullptr);
}

extern "C" void *plugin_await_cancel(void *destroyed)
{
    Guard guard{static_cast<int *>(destroyed)};
    leave_live(1000, 4001); // malloc is not a cancellation point, so all of these are made.
    pause();
    return nullptr;
}
