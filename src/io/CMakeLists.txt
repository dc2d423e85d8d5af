add_library(skerry_io STATIC
  csv_columns.cpp csv_table.cpp csv_writer.cpp number_lines.cpp text_series.cpp time_text.cpp
  input_file.cpp output_file.cpp text_file.cpp units.cpp vtk.cpp)
skerry_configure_target(skerry_io)
target_link_libraries(skerry_io PUBLIC skerry::core_host
                      PRIVATE date::date-tz fmt::fmt ICU::uc PNG::PNG skerry_cairo ZLIB::ZLIB)
add_subdirectory(hydro)
add_subdirectory(plot)

if(SKERRY_ENABLE_GRID)
  add_subdirectory(fits)
  add_subdirectory(sky)
  target_link_libraries(skerry_io PRIVATE skerry_cfitsio skerry_erfa skerry_wcs)
endif()
if(TARGET skerry_netcdf)
  add_subdirectory(netcdf)
  add_subdirectory(ueb)
  add_subdirectory(wrf)
  target_link_libraries(skerry_io PRIVATE skerry_netcdf)
endif()
if(TARGET skerry_gdal)
  # Loaded on first use, by the name that the linker would have recorded.
  execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${SKERRY_gdal_LIBRARY}" OUTPUT_VARIABLE header)
  string(REGEX MATCH "SONAME +([^\n]+)" header "${header}")
  get_filename_component(folder "${SKERRY_gdal_LIBRARY}" DIRECTORY)
  # A header, because Kokkos's compiler launcher strips the quotes from a definition.
  file(CONFIGURE OUTPUT gdal_library.hpp
       CONTENT "#define SKERRY_GDAL_LIBRARY \"${folder}/${CMAKE_MATCH_1}\"\n")
  target_sources(skerry_io PRIVATE crs.cpp gdal.cpp geotiff.cpp polygons.cpp raster.cpp
                 raster_pages.cpp text_grids.cpp)
  target_include_directories(skerry_io SYSTEM PRIVATE "${SKERRY_gdal_INCLUDE_DIR}")
  target_link_libraries(skerry_io PRIVATE ${CMAKE_DL_LIBS})
endif()
if(TARGET skerry_toml)
  target_sources(skerry_io PRIVATE setting.cpp)
  target_link_libraries(skerry_io PRIVATE skerry_toml)
  set_source_files_properties(setting.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
