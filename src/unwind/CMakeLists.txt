wick_module(unwind
  SOURCES cfi.c expression.c fde.c step_guess.c step_tables.c unwind.c
          x86_64/context.c x86_64/decode.c x86_64/machine.c x86_64/path.c
          x86_64/prologue.c x86_64/step_decode.c)
