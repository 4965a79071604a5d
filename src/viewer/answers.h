/* answers.h: answers what the viewer's page asks of a command's inputs. web/types.js has the
 * shapes. `wick flame` embeds the answers, and `wick view` serves them.
 *
 * Each answer fills a `byte_vec` that starts empty and that the caller frees either way. A `kind`
 * is only ever matched against the catalog's, so it may come from anywhere; one that is not there
 * is WICK_ERR_NOT_FOUND. Warnings go to stderr. One thread at a time. */
#ifndef WICK_VIEWER_ANSWERS_H
#define WICK_VIEWER_ANSWERS_H

#include "base/file.h"
#include "cli/command.h"

struct viewer_data;

/* The windows that start in [since_ms, until_ms), in Unix time. */
struct viewer_range {
    int64_t since_ms, until_ms;
};

/* Takes the operands and INPUT_OPTIONS of `arguments`, which must outlive it. What can be read only
 * once, such as standard input, is read now. Returns EXIT_SUCCESS, or another exit status after
 * printing why. The caller frees `*data` either way. */
int viewer_data_open(struct viewer_data **data, const struct arguments *arguments);

/* A Catalog, as JSON. Directories are listed anew. */
int viewer_data_catalog(struct viewer_data *data, byte_vec *json, struct wick_error *err);

/* A Timeline or null, as JSON. `type` may be NULL or "". Each window is read only once. */
int viewer_data_timeline(struct viewer_data *data, const char *kind, const char *type,
                         byte_vec *json, struct wick_error *err);

/* For `decodeProfile`, which does the inflating: send no Content-Encoding. `range` may be NULL. A
 * live process is captured anew, which takes seconds. */
int viewer_data_profile(struct viewer_data *data, const char *kind,
                        const struct viewer_range *range, byte_vec *bytes, struct wick_error *err);

/* The same for what --base named. */
int viewer_data_base(struct viewer_data *data, const char *kind, byte_vec *bytes,
                     struct wick_error *err);

/* The whole page, with every answer in it. */
int viewer_data_page(struct viewer_data *data, byte_vec *html, struct wick_error *err);

/* Takes NULL. */
void viewer_data_free(struct viewer_data *data);

#endif
