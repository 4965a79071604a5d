/* dispatch.c: the functions of CPython that only lead from one call to the next. */
#include "interpreters/interpreter.h"

#include <string.h>

bool interpreter_is_dispatch(const char *name)
{
    /* Each may be anywhere in a name. */
    static const char *const parts[] = {
        "PyEval_Eval",       "PyEval_Vector",    "_TAIL_CALL_",       "ectorcall",
        "VectorCall",        "PyObject_Call",    "PyObject_FastCall", "PyObject_MakeTpCall",
        "PyCFunction_Call",  "CallInstrumented", "_Py_BuiltinCall",   "_PyCallMethodDescriptor",
        "_Py_CallBuiltin",   "cfunction_call",   "do_call_core",      "object_vacall",
        "callmethod",        "call_method",      "call_unbound",      "call_attribute",
        "slot_tp_",          "slot_mp_",         "slot_nb_",          "slot_sq_",
        "slot_am_",          "type_call",        "wrap_call",         "wrapperdescr_call",
        "wrapper_call",      "gen_send",         "gen_iternext",      "PyIter_Send",
        "context_run",       "pymain_",          "Py_RunMain",        "Py_BytesMain",
        "Py_Main",           "PyRun_",           "pyrun_file",        "run_mod",
        "run_eval_code_obj", "builtin_exec",     "builtin_eval"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}
