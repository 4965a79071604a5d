/* new.c: C++'s new and delete. */
// clang-format off
#define FAMILY(X) \
    X(_Znwm, MALLOC) X(_Znam, MALLOC) X(_ZnwmRKSt9nothrow_t, MALLOC) \
    X(_ZnamRKSt9nothrow_t, MALLOC) X(_ZnwmSt11align_val_t, MALLOC) X(_ZnamSt11align_val_t, MALLOC) \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, MALLOC) X(_ZnamSt11align_val_tRKSt9nothrow_t, MALLOC) \
    X(_ZdlPv, FREE) X(_ZdaPv, FREE) X(_ZdlPvm, FREE) X(_ZdaPvm, FREE) \
    X(_ZdlPvRKSt9nothrow_t, FREE) X(_ZdaPvRKSt9nothrow_t, FREE) X(_ZdlPvSt11align_val_t, FREE) \
    X(_ZdaPvSt11align_val_t, FREE) X(_ZdlPvmSt11align_val_t, FREE) X(_ZdaPvmSt11align_val_t, FREE) \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, FREE) X(_ZdaPvSt11align_val_tRKSt9nothrow_t, FREE)
// clang-format on

#include "wrap/family.h"
