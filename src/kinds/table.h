/* table.h: the kinds of profile. A new kind is a row here, and its source's code to fill it.
 * Readers (profile/kinds.h), the agent (collect/kinds/kind.h) and the probe all expand this list.
 */
#ifndef WICK_KINDS_TABLE_H
#define WICK_KINDS_TABLE_H

/* What must be recorded for a kind. */
enum {
    RECORDS_CPU = 1,
    RECORDS_HEAP = 2,
    RECORDS_MAPPINGS = 4,
    RECORDS_WAITS = 8,
    RECORDS_HOLDS = 16,
    RECORDS_THREADS = 32, /* The agent reads threads from outside, which the process must allow. */
    RECORDS_SPANS = 64,
    RECORDS_CUSTOM = 128,
    RECORDS_FAULTS = 256,
    RECORDS_RESIDENT = 512,
    /* What needs no probe. */
    RECORDS_FROM_OUTSIDE = RECORDS_CPU | RECORDS_THREADS | RECORDS_FAULTS | RECORDS_RESIDENT,
};

enum kind_trait {
    /* It is the state at one moment, and not a sum over a window. A process that ends leaves its
     * last state in the captures that are open. */
    KIND_SNAPSHOT = 1,
    KIND_ENDS_AT_EXEC = 2,       /* But one that calls exec does not. */
    KIND_OF_ALLOCATIONS = 4,     /* Its stacks end at the caller of an allocator. */
    KIND_EXPLAINS_PROCESSES = 8, /* It states their resident size, and which were killed. */
    KIND_HAS_TOTALS = 16,        /* A process knows its sum since it began. */
    KIND_CUSTOM = 32,            /* A program has defined it. */
    KIND_OF_HOLDERS = 64,        /* Its stacks end at the caller of a lock's functions. */
    KIND_OF_INTERVALS = 128,     /* Each counts when it ends, and may be older than its window. */
    KIND_HELD = KIND_SNAPSHOT | KIND_ENDS_AT_EXEC,
};

/* X(name, place in a reader's menu, records, traits, type of the count, type and unit of the
 * amount, type and unit of the period, description) */
// clang-format off
#define KINDS(X) \
    X(cpu, 0, RECORDS_CPU, 0, "samples", "cpu", "nanoseconds", "cpu", "nanoseconds", \
      "CPU time, user and kernel") \
    X(heap, 2, RECORDS_HEAP, KIND_HELD | KIND_OF_ALLOCATIONS | KIND_EXPLAINS_PROCESSES, \
      "inuse_objects", "inuse_space", "bytes", "space", "bytes", "Heap blocks in use") \
    X(allocs, 4, RECORDS_HEAP, KIND_OF_ALLOCATIONS | KIND_HAS_TOTALS, \
      "alloc_objects", "alloc_space", "bytes", "space", "bytes", "All allocations, freed or not") \
    X(peak, 3, RECORDS_HEAP, KIND_SNAPSHOT | KIND_OF_ALLOCATIONS, \
      "inuse_objects", "inuse_space", "bytes", "space", "bytes", \
      "Heap blocks in use at each process's peak") \
    X(mapped, 5, RECORDS_MAPPINGS, KIND_HELD, "inuse_objects", "inuse_space", "bytes", \
      "space", "bytes", "Anonymous memory that the program mapped itself") \
    X(resident, 6, RECORDS_RESIDENT, KIND_HELD | KIND_OF_ALLOCATIONS, "inuse_pages", \
      "inuse_space", "bytes", "space", "bytes", "All that is resident, by its owner") \
    X(highwater, 7, RECORDS_RESIDENT, KIND_SNAPSHOT | KIND_OF_ALLOCATIONS, "inuse_pages", \
      "inuse_space", "bytes", "space", "bytes", \
      "All that was resident at each process's high-water mark") \
    X(block, 9, RECORDS_WAITS, KIND_HAS_TOTALS | KIND_OF_INTERVALS, "contentions", "delay", \
      "nanoseconds", "contentions", "count", "Waits, by the thread that waited") \
    X(mutex, 10, RECORDS_HOLDS, KIND_HAS_TOTALS | KIND_OF_HOLDERS, "contentions", "delay", \
      "nanoseconds", "contentions", "count", "Waits for locks, by their holder") \
    X(wall, 1, RECORDS_THREADS | RECORDS_CPU, 0, "samples", "wall", "nanoseconds", \
      "wall", "nanoseconds", "Every thread's time, running or not") \
    X(threads, 11, RECORDS_THREADS | RECORDS_CPU, KIND_HELD, "threads", NULL, NULL, \
      "threads", "count", "Where each thread is") \
    X(faults, 8, RECORDS_FAULTS, 0, "faults", "space", "bytes", "faults", "count", \
      "Page faults, and the memory that they brought in") \
    X(spans, 13, RECORDS_SPANS, KIND_OF_INTERVALS, "count", "time", "nanoseconds", \
      "count", "count", "The program's own spans")
// clang-format on

/* "cpu, heap, ...": each name, with a comma and a space after it. */
#define KIND_NAMES KINDS(KIND_NAME_AND_COMMA)
#define KIND_NAME_AND_COMMA(name, ...) #name ", "

#endif
