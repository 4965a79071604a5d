wick_module(collect
  SOURCES binaries.c binary_file.c capture.c caveats.c collector.c generated_code.c kind.c
          kind_allocs.c kind_cpu.c kind_heap.c kind_mapped.c kind_peak.c kind_waits.c site_reader.c
          mapped_file.c naming.c process.c procfs.c stack_table.c symbolize.c
          remote_call_names.c remote_modules.c remote_process.c remote_tables.c remote_thread.c
          kind_threads.c kind_wall.c wall_account.c wall_process.c wall_sampler.c wall_thread.c
          dump.c dump_names.c dump_waits.c remote_index.c thread_age.c thread_stop.c
  USES arena unwind symbols profile)
