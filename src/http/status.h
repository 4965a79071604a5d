/* status.h: the HTTP statuses that wick gives or tells apart. */
#ifndef WICK_HTTP_STATUS_H
#define WICK_HTTP_STATUS_H

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_BAD_METHOD = 405,
    HTTP_PROXY_UNAUTHORIZED = 407,
    HTTP_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_TOO_MANY = 429,
    HTTP_FAILED = 500,
    HTTP_BUSY = 503,
};

#endif
