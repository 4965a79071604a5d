// run_mangled.cpp: spends its time in a method of a template.
#include "run_burn.h"

namespace shop
{
template <typename Price> struct Till {
    __attribute__((noinline)) static void ring(Price ms)
    {
        burn(ms);
    }
};
} // namespace shop

int main(int argc, char **)
{
    shop::Till<long>::ring(150L * argc);
}
