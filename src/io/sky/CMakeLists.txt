target_sources(skerry_io PRIVATE brightness_unit.cpp channel_map.cpp column.cpp frame.cpp
  observation.cpp observation_read.cpp pointings.cpp rest_frame.cpp row_axes.cpp sample_table.cpp
  sdfits.cpp sdfits_layout.cpp selection.cpp sight_lines.cpp sky_map.cpp spectral_axis.cpp
  spectral_plan.cpp survey.cpp target_header.cpp)
# A vectorised loop and its remainder may fuse differently, and then a channel's bits would depend
# on where a rank's block starts.
set_source_files_properties(channel_map.cpp observation_read.cpp TARGET_DIRECTORY skerry_io
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
