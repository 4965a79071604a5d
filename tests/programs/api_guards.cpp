// Uses every guard of wick.hpp, and writes its own heap profile to the file named.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include <wick/wick.hpp>

namespace
{

void *volatile kept;

// Far above the sampling interval, so that each is recorded at its size.
void keep(size_t units)
{
    kept = std::malloc(units << 24);
}

void fail()
{
    wick::Span span("thrown");
    wick::Label tenant("tenant", "inner");
    keep(1);
    throw std::runtime_error("on purpose");
}

} // namespace

int main(int, char **argv) // NOLINT(bugprone-exception-escape): a crash fails the test
{
    wick::Profiler profiler;
    wick::Labels saved;
    {
        wick::Label tenant("tenant", "outer");
        try {
            fail();
        } catch (const std::runtime_error &) {
            keep(2);
        }
        saved = wick::Labels::save();
    }
    std::thread([&saved] {
        wick::UseLabels use(saved);
        wick::Span span("ended early");
        keep(4);
        span.end();
    }).join();
    keep(8);

    wick_custom *const seats = wick_custom_get("seats", nullptr);
    {
        wick::Holding gone(seats, 5);
    }
    wick::Holding held(seats, 3);

    for (const char *kind : {"heap", "seats"}) {
        wick::Capture capture(kind);
        const wick::Bytes bytes = capture.take();
        std::FILE *const file = std::fopen(*++argv, "w");
        if (!profiler || !capture.pause() || !capture.resume() || !capture.reset() || !bytes ||
            std::fwrite(bytes.data(), bytes.size(), 1, file) != 1 || std::fclose(file) != 0) {
            std::fprintf(stderr, "%s%s\n", profiler.error(), capture.error());
            return EXIT_FAILURE;
        }
    }
}
