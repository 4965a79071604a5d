/* wick/wick.h: profiling from inside a program. Link with -lwick. C99 and C++.
 *
 *     wick_label_set("route", "/checkout");
 *     struct wick_span span = wick_span_begin("parse");
 *     wick_span_end(span);
 *
 * While no profiling runs, every call but `wick_start` does nothing and costs almost nothing, so
 * the calls can stay in shipped code. Profiling runs under `wick run`, or after `wick_start`.
 *
 * Any thread may call any function, also after a fork, but not from a signal handler. No call
 * prints, aborts or changes errno. Strings are copied in. Handles may be NULL, which does nothing.
 *
 * A struct of options begins with its own size, so that it can grow. Zero means the default in
 * every other field, and a NULL struct means all defaults:
 *
 *     struct wick_options options = {.size = sizeof options, .hz = 250}; */
#ifndef WICK_WICK_H
#define WICK_WICK_H

#include <wick/capture.h>
#include <wick/control.h>
#include <wick/custom.h>
#include <wick/heap.h>
#include <wick/labels.h>
#include <wick/spans.h>
#include <wick/steer.h>

#endif
