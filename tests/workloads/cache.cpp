// A hash table of shared documents, in which random entries are replaced and evicted.
#include <cstdio>
#include <list>
#include <memory>
#include <random>
#include <string>
#include <unordered_map>

using document = std::list<std::string>;

int main()
{
    std::mt19937 random(2);
    auto any_key = [&] { return "/articles/by-number/" + std::to_string(random() % 200000); };
    std::unordered_map<std::string, std::shared_ptr<document>> cache;
    size_t evicted = 0;
    for (int i = 0; i < 500000; i++) {
        auto lines = std::make_shared<document>();
        for (auto left = 1 + random() % 3; left > 0; left--)
            lines->emplace_back(8 + random() % 200, 'x');
        cache[any_key()] = lines;
        if (i % 4 == 0)
            cache[any_key()] = lines;
        if (i % 2 == 0)
            evicted += cache.erase(any_key());
    }
    std::printf("%zu %zu\n", cache.size(), evicted);
}
