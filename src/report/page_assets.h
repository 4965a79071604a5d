/* page_assets.h: what cmake/embed_page.cmake makes of web/. */
#ifndef WICK_REPORT_PAGE_ASSETS_H
#define WICK_REPORT_PAGE_ASSETS_H

#include <stdint.h>

enum { PAGE_HASH_BYTES = 32 };

/* The page in three pieces. The policy goes after the first, and the data after the second. */
extern const unsigned char page_opening[], page_middle[], page_closing[];

/* SHA-256 of the content of the page's one style element, and of its one script. */
extern const uint8_t page_style_hash[PAGE_HASH_BYTES], page_script_hash[PAGE_HASH_BYTES];

#endif
