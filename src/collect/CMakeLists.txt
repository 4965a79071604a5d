wick_module(collect
  SOURCES binaries.c binary_file.c capture.c caveats.c collector.c generated_code.c kind.c
          kind_cpu.c mapped_file.c naming.c process.c procfs.c stack_table.c symbolize.c
  USES arena unwind symbols profile)
