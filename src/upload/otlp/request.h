/* request.h: writes an ExportProfilesServiceRequest, in the schema of 1.10. */
#ifndef WICK_UPLOAD_OTLP_REQUEST_H
#define WICK_UPLOAD_OTLP_REQUEST_H

#include "upload/series/chunk.h"

/* The body is gzipped, and has a Profile for each sample type. */
chunk_encoder otlp_request_encode;

#endif
