/* deployment.h: Cloud Profiler's rules for projects, targets and labels. A name that breaks
 * them is mended where that is harmless. A project or a label's value never is. */
#ifndef WICK_UPLOAD_GOOGLE_DEPLOYMENT_H
#define WICK_UPLOAD_GOOGLE_DEPLOYMENT_H

#include "upload/exporter.h"

#include <jansson.h>

struct google_deployment {
    const char *project;
    const char *service;
    const struct upload_label *labels;
    size_t n_labels;
    bool logs_mending;
};

/* Makes a Profile message with only its `deployment` and `labels`. NULL on failure. */
int google_deployment_json(const struct google_deployment *deployment, json_t **message,
                           struct wick_error *err);

/* Where a project's profiles go. `endpoint` may be NULL. To free; NULL if memory ran out. */
char *google_upload_url(const char *endpoint, const char *project);

#endif
