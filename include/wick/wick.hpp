/* wick/wick.hpp: scope guards over <wick/wick.h>, for C++11 and later. Nothing here throws.
 *
 *     wick::Label route("route", "/checkout");
 *     wick::Span span("parse"); */
#ifndef WICK_WICK_HPP
#define WICK_WICK_HPP

#include <utility>

#include <wick/wick.h>

namespace wick
{

/* A span from here to the end of the scope, or to `end`. */
class Span
{
  public:
    /* Always inlined, so that the stack ends at the caller even without optimization. */
    __attribute__((always_inline)) explicit Span(const char *name) noexcept
        : span_(wick_span_begin(name))
    {
    }
    __attribute__((always_inline)) Span(const char *name, const wick_span_options &options) noexcept
        : span_(wick_span_begin_with(name, &options))
    {
    }
    Span(const Span &) = delete;
    Span &operator=(const Span &) = delete;
    ~Span()
    {
        end();
    }

    void end() noexcept
    {
        wick_span_end(span_);
        span_ = wick_span();
    }

  private:
    wick_span span_;
};

/* Owns a set of labels, such as a request's while another request has the thread. */
class Labels
{
  public:
    Labels() noexcept = default;
    Labels(Labels &&other) noexcept
    {
        std::swap(set_, other.set_);
    }
    Labels &operator=(Labels &&other) noexcept
    {
        std::swap(set_, other.set_);
        return *this;
    }
    ~Labels()
    {
        wick_labels_free(set_);
    }

    /* A copy of this thread's. */
    static Labels save() noexcept
    {
        Labels saved;
        saved.set_ = wick_labels_save();
        return saved;
    }

    /* Trades places with this thread's. */
    void swap_with_thread() noexcept
    {
        set_ = wick_labels_swap(set_);
    }

  private:
    wick_labels *set_ = nullptr;
};

/* The thread has `labels` until the end of the scope. What it sets meanwhile stays with them. */
class UseLabels
{
  public:
    explicit UseLabels(Labels &labels) noexcept : labels_(labels)
    {
        labels_.swap_with_thread();
    }
    UseLabels(const UseLabels &) = delete;
    UseLabels &operator=(const UseLabels &) = delete;
    ~UseLabels()
    {
        labels_.swap_with_thread();
    }

  private:
    Labels &labels_;
};

/* Sets a label. At the end of the scope, the thread's labels are all as they were before. */
class Label
{
  public:
    Label(const char *key, const char *value) noexcept : before_(Labels::save())
    {
        wick_label_set(key, value);
    }
    Label(const Label &) = delete;
    Label &operator=(const Label &) = delete;
    ~Label()
    {
        before_.swap_with_thread();
    }

  private:
    Labels before_;
};

/* Profiles until the end of the scope. Profiling that ran already is left running. */
class Profiler
{
  public:
    explicit Profiler(const wick_options *options = nullptr) noexcept
        : error_(), stops_(!wick_is_running() && wick_start(options, &error_) == WICK_OK)
    {
    }
    Profiler(const Profiler &) = delete;
    Profiler &operator=(const Profiler &) = delete;
    ~Profiler()
    {
        if (stops_)
            wick_stop(nullptr);
    }

    explicit operator bool() const noexcept
    {
        return error_.code == WICK_OK;
    }
    const char *error() const noexcept
    {
        return error_.message;
    }

  private:
    wick_error error_;
    bool stops_;
};

/* A gzipped pprof profile; empty if it could not be had. */
class Bytes
{
  public:
    Bytes() noexcept = default;
    Bytes(Bytes &&other) noexcept
    {
        std::swap(bytes_, other.bytes_);
    }
    Bytes &operator=(Bytes &&other) noexcept
    {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~Bytes()
    {
        wick_bytes_free(&bytes_);
    }

    const void *data() const noexcept
    {
        return bytes_.data;
    }
    size_t size() const noexcept
    {
        return bytes_.size;
    }
    explicit operator bool() const noexcept
    {
        return bytes_.size > 0;
    }

  private:
    friend class Capture;
    wick_bytes bytes_ = wick_bytes();
};

/* A capture that is open until the end of the scope. `error` has the reason for the last failure.
 */
class Capture
{
  public:
    explicit Capture(const char *kind, const wick_capture_options *options = nullptr) noexcept
    {
        wick_capture_open(kind, options, &capture_, &error_);
    }
    Capture(const Capture &) = delete;
    Capture &operator=(const Capture &) = delete;
    ~Capture()
    {
        wick_capture_close(capture_);
    }

    bool pause() noexcept
    {
        return capture_ && wick_capture_pause(capture_, &error_) == WICK_OK;
    }
    bool resume() noexcept
    {
        return capture_ && wick_capture_resume(capture_, &error_) == WICK_OK;
    }
    bool reset() noexcept
    {
        return capture_ && wick_capture_reset(capture_, &error_) == WICK_OK;
    }

    Bytes take() noexcept
    {
        Bytes taken;
        if (capture_)
            wick_capture_take(capture_, &taken.bytes_, &error_);
        return taken;
    }

    explicit operator bool() const noexcept
    {
        return capture_ != nullptr;
    }
    const char *error() const noexcept
    {
        return error_.message;
    }

  private:
    wick_capture *capture_ = nullptr;
    wick_error error_ = wick_error();
};

/* Counts as holding `amount` in a custom profile for as long as it lives. */
class Holding
{
  public:
    __attribute__((always_inline)) explicit Holding(wick_custom *custom,
                                                    int64_t amount = 1) noexcept
        : custom_(custom)
    {
        wick_custom_add(custom_, reinterpret_cast<uintptr_t>(this), amount);
    }
    Holding(const Holding &) = delete;
    Holding &operator=(const Holding &) = delete;
    ~Holding()
    {
        wick_custom_remove(custom_, reinterpret_cast<uintptr_t>(this));
    }

  private:
    wick_custom *custom_;
};

} // namespace wick

#endif
