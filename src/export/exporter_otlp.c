#include "export/exporter.h"
const struct exporter exporter_otlp = {.name = "otlp"};
