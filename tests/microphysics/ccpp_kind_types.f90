! The host's module, from which the modules for MPAS take their precision.
module ccpp_kind_types
  integer, parameter :: kind_phys = kind(1.0)
end module
