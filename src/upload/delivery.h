/* delivery.h: gets profiles to the destinations, through a spool on disk, and never makes its
 * caller wait for the network. */
#ifndef WICK_UPLOAD_DELIVERY_H
#define WICK_UPLOAD_DELIVERY_H

#include "store/directory.h"
#include "upload/exporter.h"

/* What the user asked for. */
struct delivery_plan {
    const char *service;
    VEC(struct upload_label) labels;
    VEC(struct destination) destinations;
    const char *spool;      /* NULL for the user's own. */
    int64_t spool_bytes;    /* For each destination. */
    int64_t flush_limit_ns; /* Of `delivery_finish`. */
    bool must_start;    /* If the spool cannot be written, uploads wait in memory until it can. */
    _Atomic pid_t *pid; /* What the destinations point to. NULL until a process is named. */
};

/* Says whose profiles these are. If the first call comes before the agent is forked, later calls
 * reach it too. Returns false if memory ran out, which only the first call can. */
bool delivery_name_process(struct delivery_plan *plan, pid_t pid);

struct delivery;

/* In the agent. Takes up what an earlier agent left. With no destination, `*delivery` is NULL, for
 * which the other calls do nothing. */
int delivery_open(const struct delivery_plan *plan, const struct directory *directory,
                  struct delivery **delivery, struct wick_error *err);

/* Encodes and spools the profile for each destination that takes its kind, unless it is empty. From
 * one thread at a time, which waits for the disk. */
void delivery_add(struct delivery *delivery, const char *kind, const struct wick_profile *profile);

/* Sends what it can within its time limit. The rest stays in the spool. A request may still be
 * under way, so the caller must then end with `_exit`. */
void delivery_finish(struct delivery *delivery);

struct delivery_status {
    const char *name; /* The exporter's. */
    uint64_t n_delivered, n_retries, n_dropped;
    uint64_t n_waiting, waiting_bytes;
    char last_failure[512];
};

/* Returns how many destinations there are. From any thread, and never waits for the disk. */
size_t delivery_get_status(struct delivery *delivery, struct delivery_status status[N_EXPORTERS]);

#endif
