// Templates, members, lambdas and functions with internal linkage, to be symbolized.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

static volatile long sink;

namespace shop
{
namespace
{
struct Till {
    __attribute__((always_inline)) static void ring(long price)
    {
        sink += price * 3;
    }
};
} // namespace

struct Basket {
    std::vector<long> prices; // NOLINT(misc-non-private-member-variables-in-classes): a sample

    __attribute__((always_inline)) void add(long price)
    {
        sink += price;
        prices.push_back(price);
    }
};

__attribute__((noinline)) void checkout(Basket &basket, int limit)
{
    std::sort(basket.prices.begin(), basket.prices.end(),
              [limit](long a, long b) { return a % limit < b % limit; });
    for (long price : basket.prices)
        Till::ring(price);
}
} // namespace shop

int main(int argc, char **argv)
{
    std::map<std::string, shop::Basket> baskets;
    for (int i = 0; i < argc; i++)
        baskets[argv[i]].add(i);
    for (auto &entry : baskets)
        shop::checkout(entry.second, argc);
    std::printf("%zu\n", baskets.size());
}
