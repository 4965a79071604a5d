#include "export/delivery.h"
int delivery_open(const struct delivery_plan *plan, const struct directory *directory,
                  struct delivery **delivery, struct wick_error *err)
{
    (void)plan, (void)directory, (void)err;
    *delivery = NULL;
    return WICK_OK;
}
void delivery_add(struct delivery *delivery, const char *kind, const struct wick_profile *profile)
{
    (void)delivery, (void)kind, (void)profile;
}
void delivery_finish(struct delivery *delivery)
{
    (void)delivery;
}
size_t delivery_get_status(struct delivery *delivery, struct delivery_status status[N_EXPORTERS])
{
    (void)delivery, (void)status;
    return 0;
}
