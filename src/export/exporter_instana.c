#include "export/exporter.h"
const struct exporter exporter_instana = {.name = "instana"};
