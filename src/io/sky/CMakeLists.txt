target_sources(skerry_io PRIVATE channel_map.cpp frames.cpp observation.cpp observation_read.cpp
  row_summary.cpp sample_table.cpp selection.cpp spectral_axis.cpp spectral_plan.cpp targets.cpp
  units.cpp)
# A vectorised loop and its remainder may fuse differently, and then a channel's bits would depend
# on where a rank's block starts.
set_source_files_properties(channel_map.cpp observation_read.cpp TARGET_DIRECTORY skerry_io
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
