// A pipeline whose first stage sets the peak. INDEX_PERCENT makes the second hold more.
#include "heaptally.h"

#include <string>
#include <vector>

#ifndef INDEX_PERCENT
#define INDEX_PERCENT 100
#endif

__attribute__((noinline)) static size_t load_records()
{
    std::vector<std::string> records(4000, std::string(4000, 'r'));
    return records.size();
}

__attribute__((noinline)) static size_t build_index()
{
    std::vector<long> index(5000 * INDEX_PERCENT, 1);
    return index.size();
}

__attribute__((noinline)) static size_t write_pages()
{
    std::vector<std::string> pages(500, std::string(2000, 'p'));
    return pages.size();
}

static size_t stage(const char *name, size_t (*work)())
{
    heaptally_phase_begin(name);
    size_t items = work();
    heaptally_phase_end();
    return items;
}

int main()
{
    size_t items = stage("load", load_records);
    items += stage("index", build_index);
    items += stage("write", write_pages);
    return items == 0;
}
