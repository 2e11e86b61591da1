/* A GoogleTest binary whose lighter test holds PERCENT of its usual heap. */
#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

static std::vector<char> build_index()
{
    const char *percent = std::getenv("PERCENT");
    return std::vector<char>(20000 * (percent ? std::strtoul(percent, nullptr, 10) : 100));
}

TEST(Store, Loads)
{
    EXPECT_EQ(std::vector<char>(30000000).back(), 0);
}

TEST(Store, Indexes)
{
    EXPECT_EQ(build_index().back(), 0);
}
