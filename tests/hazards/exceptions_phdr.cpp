// Threads throw exceptions and walk the loaded objects in hot loops, so at any moment
// one of them is inside the unwinder or holds the lock of dl_iterate_phdr.
#include "hazard.h"
#include <link.h>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace
{

class Counted
{
    int &destroyed;

  public:
    explicit Counted(int &counter) : destroyed(counter)
    {
    }
    ~Counted()
    {
        destroyed++;
    }
};

NOINLINE void descend(int depth, int &destroyed)
{
    Counted counted{destroyed};
    if (depth == 0)
        throw std::runtime_error("a message too long to be stored inline");
    if (depth > 0)
        descend(depth - 1, destroyed);
}

void throw_and_catch(double end)
{
    while (now() < end) {
        int destroyed = 0;
        bool caught = false;
        try {
            descend(8, destroyed);
        } catch (const std::runtime_error &) {
            caught = true;
        }
        MUST(caught && destroyed == 9);
    }
}

int count_object(dl_phdr_info *, size_t, void *count)
{
    ++*static_cast<int *>(count);
    return 0;
}

int name_object(dl_phdr_info *info, size_t, void *names)
{
    static_cast<std::vector<std::string> *>(names)->emplace_back(info->dlpi_name);
    return 0;
}

void list_objects(double end)
{
    while (now() < end) {
        int count = 0;
        for (int i = 0; i < 200; i++)
            dl_iterate_phdr(count_object, &count);
        std::vector<std::string> names;
        dl_iterate_phdr(name_object, &names);
        MUST(count >= 400 && names.size() >= 2);
    }
}

} // namespace

int main()
{
    double end = now() + 0.9;
    std::thread threads[] = {std::thread(throw_and_catch, end), std::thread(list_objects, end),
                             std::thread(list_objects, end)};
    for (std::thread &thread : threads)
        thread.join();
    return pass();
}
