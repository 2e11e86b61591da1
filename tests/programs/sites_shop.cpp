/* Two functions hold the peak, through a container and a wrapper, and a third churns. Tests build
 * it in many ways; the marks in comments tell them the lines. */
#include <cstdlib>
#include <cstring>
#include <vector>

#ifndef ORDERS
#define ORDERS 1000
#endif

static void *volatile kept;

extern "C" __attribute__((noinline)) void *xmalloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

namespace
{
struct item {
    char bytes[100];
};
} // namespace

namespace shop
{
static inline __attribute__((always_inline)) void stock(std::vector<item> &items)
{
    items.resize(30000); /* stock */
    kept = items.data();
}

__attribute__((noinline)) void open(std::vector<item> &items)
{
    stock(items); /* open */
    kept = nullptr;
}

template <typename order> __attribute__((noinline)) void take_orders(int count)
{
    for (int i = 0; i < count; i++)
        kept = xmalloc(sizeof(order)); /* take_orders */
}

__attribute__((noinline)) void greet(const char *name)
{
    for (int i = 0; i < 5000; i++) {
        kept = strdup(name); /* greet */
        free(kept);
    }
}
} // namespace shop

int main()
{
    std::vector<item> items;
    shop::greet("customer");
    shop::open(items);
    shop::take_orders<char[1024]>(ORDERS);
    return 0;
}
