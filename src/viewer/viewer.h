/* viewer.h: shows a selection in a browser. The page is web/. */
#ifndef WICK_VIEWER_VIEWER_H
#define WICK_VIEWER_VIEWER_H

#include "selection/selection.h"

/* Appends the page with every answer in it. The caller frees `html` either way. */
int viewer_write_page(const struct selection *selection, byte_vec *html, struct wick_error *err);

struct viewer_service {
    uint16_t port;     /* Of 127.0.0.1; 0 for a free one. */
    bool wants_secret; /* Lets in any user who knows the URL. */
    void (*announce)(const void *context, char *url, uint16_t port); /* Once it is ready. */
    const void *context;
};

/* Serves the page until SIGINT or SIGTERM. Bad input is an error before that begins. */
int viewer_serve(const struct selection *selection, const struct viewer_service *service,
                 struct wick_error *err);

#endif
