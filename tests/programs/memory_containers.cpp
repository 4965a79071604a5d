// Holds memory in the standard containers, whose code is partly inlined into their users.
#include "memory_truth.h"

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

constexpr int count = 1000;

SITE static void in_vector(std::vector<int> &numbers)
{
    for (int i = 0; i < count; i++)
        numbers.push_back(i);
}

SITE static void in_string(std::string &text)
{
    for (int i = 0; i < count; i++)
        text += "word";
}

SITE static void in_map(std::map<int, int> &squares)
{
    for (int i = 0; i < count; i++)
        squares[i] = i * i;
}

SITE static void in_hash_table(std::unordered_map<int, int> &squares)
{
    for (int i = 0; i < count; i++)
        squares.emplace(i, i * i);
}

SITE static void in_shared_pointer(std::shared_ptr<int> &number)
{
    number = std::make_shared<int>(count);
}

int main()
{
    std::vector<int> numbers;
    std::string text;
    std::map<int, int> ordered;
    std::unordered_map<int, int> hashed;
    std::shared_ptr<int> shared;
    in_vector(numbers);
    in_string(text);
    in_map(ordered);
    in_hash_table(hashed);
    in_shared_pointer(shared);
    _Exit(0);
}
