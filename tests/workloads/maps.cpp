// Fills ordered maps with strings, and erases the entries in random order.
#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <vector>

int main()
{
    std::mt19937 random(1);
    size_t total = 0;
    for (int round = 0; round < 3; round++) {
        std::map<std::string, std::vector<std::string>> groups;
        std::vector<std::string> keys;
        for (int i = 0; i < 150000; i++) {
            keys.push_back("customer-number-" + std::to_string(random()));
            auto &group = groups[keys.back()];
            for (auto left = 1 + random() % 4; left > 0; left--)
                group.emplace_back(16 + random() % 100, 'x');
        }
        std::shuffle(keys.begin(), keys.end(), random);
        for (const auto &key : keys)
            total += groups.erase(key);
    }
    std::printf("%zu\n", total);
}
