/* otlp_request.h: writes an ExportProfilesServiceRequest, in the schema of 1.10. */
#ifndef WICK_EXPORT_OTLP_REQUEST_H
#define WICK_EXPORT_OTLP_REQUEST_H

#include "export/portion.h"

/* The body is gzipped, and has a Profile for each sample type. */
portion_encoder otlp_request_encode;

#endif
