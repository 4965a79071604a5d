#include "export/exporter.h"
const struct exporter exporter_cloud_profiler = {.name = "cloud-profiler"};
