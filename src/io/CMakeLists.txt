add_library(skerry_io STATIC
  csv_table.cpp csv_writer.cpp esri_grid.cpp input_file.cpp output_file.cpp text_file.cpp
  time_text.cpp units.cpp vtk.cpp
  hydro/readings.cpp hydro/station_report.cpp hydro/step_totals.cpp
  plot/canvas.cpp plot/charts.cpp)
skerry_configure_target(skerry_io)
target_link_libraries(skerry_io PUBLIC skerry::core_host PRIVATE fmt::fmt PNG::PNG ZLIB::ZLIB)

if(SKERRY_ENABLE_GRID)
  target_sources(skerry_io PRIVATE
    fits/file.cpp fits/header.cpp fits/image_writer.cpp fits/rows.cpp
    sky/frame.cpp sky/observation.cpp sky/observation_read.cpp sky/sample_table.cpp sky/sdfits.cpp
    sky/selection.cpp sky/sight_lines.cpp sky/sky_map.cpp)
  target_link_libraries(skerry_io PRIVATE skerry_cfitsio skerry_wcs)
endif()
if(TARGET skerry_netcdf)
  target_sources(skerry_io PRIVATE
    netcdf/classic_layout.cpp netcdf/packing.cpp netcdf/reader.cpp netcdf/writer.cpp wrf/columns.cpp
    ueb/deck.cpp ueb/deck_file.cpp ueb/growing_file.cpp ueb/point_file.cpp ueb/record_file.cpp
    ueb/series.cpp ueb/watershed.cpp)
  target_link_libraries(skerry_io PRIVATE skerry_netcdf)
endif()
if(TARGET skerry_toml)
  target_sources(skerry_io PRIVATE setting.cpp)
  target_link_libraries(skerry_io PRIVATE skerry_toml)
  set_source_files_properties(setting.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
