#include "export/exporter.h"
const struct exporter exporter_pyroscope = {.name = "pyroscope"};
