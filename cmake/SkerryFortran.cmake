# Declares skerry::fortran. The user's own compiler builds it, in an installed package too, since a
# module file serves only the compiler and the default REAL that made it.
function(skerry_add_fortran_module source)
  if(TARGET skerry::fortran)
    return()
  endif()
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/skerry-fortran")
  add_library(skerry_fortran STATIC EXCLUDE_FROM_ALL "${source}")
  set_target_properties(skerry_fortran PROPERTIES Fortran_MODULE_DIRECTORY "${modules}"
                        POSITION_INDEPENDENT_CODE ON)
  target_include_directories(skerry_fortran INTERFACE "${modules}")
  target_link_libraries(skerry_fortran PUBLIC skerry::wrf)
  add_library(skerry::fortran ALIAS skerry_fortran)
endfunction()
