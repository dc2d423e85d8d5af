! skerry/wsm6/wsm6.h in Fortran, for the modules that take WRF's and MPAS's calls. It serves reals
! of either kind. Every build of WRF defines EM_CORE.
module skerry_wsm6
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: constants_t, bounds_t, radii_t, arrays_t, at_init
  public :: skerry_wsm6_default_radii, skerry_wsm6_step, skerry_wsm6_diagnose, skerry_wsm6_pin, skerry_wsm6_unpin
  public :: start_wsm6, require_started, stop_on_error

  type, bind(c) :: constants_t
    real(c_double) :: cpd, cpv, cliq, cice, rv, ep2, t0c, psat, xlv0, xls, xlf0, den0, denr, dens, qmin
  end type

  type, bind(c) :: bounds_t
    integer(c_int) :: ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte
  end type

  type, bind(c) :: radii_t
    real(c_double) :: re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max
  end type

  type, bind(c) :: arrays_t
    type(c_ptr) :: th = c_null_ptr, q = c_null_ptr, qc = c_null_ptr, qi = c_null_ptr
    type(c_ptr) :: qr = c_null_ptr, qs = c_null_ptr, qg = c_null_ptr
    type(c_ptr) :: pii = c_null_ptr, den = c_null_ptr, p = c_null_ptr, delz = c_null_ptr
    type(c_ptr) :: rain = c_null_ptr, rainncv = c_null_ptr, sr = c_null_ptr
    type(c_ptr) :: snow = c_null_ptr, snowncv = c_null_ptr, graupel = c_null_ptr, graupelncv = c_null_ptr
    type(c_ptr) :: refl_10cm = c_null_ptr, re_cloud = c_null_ptr, re_ice = c_null_ptr, re_snow = c_null_ptr
    type(c_ptr) :: rainprod = c_null_ptr, evapprod = c_null_ptr
  end type

  interface
    subroutine skerry_wsm6_default_constants(constants) bind(c)
      import
      type(constants_t), intent(out) :: constants
    end subroutine

    subroutine skerry_wsm6_default_radii(radii) bind(c)
      import
      type(radii_t), intent(out) :: radii
    end subroutine

    integer(c_int) function skerry_wsm6_init(backend, device, constants, hail_opt) bind(c)
      import
      type(c_ptr), value :: backend
      integer(c_int), value :: device, hail_opt
      type(constants_t), intent(in) :: constants
    end function

    type(c_ptr) function skerry_wsm6_description() bind(c)
      import
    end function

    integer(c_int) function skerry_wsm6_step(real_bytes, arrays, bounds, dt, constants, radii) bind(c)
      import
      integer(c_int), value :: real_bytes
      type(arrays_t), intent(in) :: arrays
      type(bounds_t), intent(in) :: bounds
      real(c_double), value :: dt
      type(constants_t), intent(in) :: constants
      type(radii_t), intent(in) :: radii
    end function

    integer(c_int) function skerry_wsm6_diagnose(real_bytes, arrays, bounds, constants, radii) bind(c)
      import
      integer(c_int), value :: real_bytes
      type(arrays_t), intent(in) :: arrays
      type(bounds_t), intent(in) :: bounds
      type(constants_t), intent(in) :: constants
      type(radii_t), intent(in) :: radii
    end function

    integer(c_int) function skerry_wsm6_pin(array, bytes) bind(c)
      import
      type(c_ptr), value :: array
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function skerry_wsm6_unpin(array) bind(c)
      import
      type(c_ptr), value :: array
    end function

    type(c_ptr) function skerry_wsm6_error() bind(c)
      import
    end function

    subroutine c_exit(status) bind(c, name="exit")
      import
      integer(c_int), value :: status
    end subroutine

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

  ! WRF's constants, with those that the scheme was started with.
  type(constants_t), save, protected :: at_init
  character(1024), save :: logged = ""

contains

  ! No internal write, which would crash while another thread stops the program.
  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(1024) :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(address, letters, [min(int(strlen(address)), len(text))])
    text = transfer(letters, text(:size(letters)))
  end function

  subroutine stop_with(cause)
    character(*), intent(in) :: cause

    ! Threads that stop at the same time would crash in the exit handlers.
    !$omp critical (skerry_stop)
    write (error_unit, "(2a)") "skerry wsm6: ", trim(cause)
    flush (error_unit)
#ifdef EM_CORE
    call wrf_error_fatal("skerry wsm6: " // trim(cause))
#endif
    call c_exit(1_c_int)
    !$omp end critical (skerry_stop)
  end subroutine

  ! WRF and MPAS do not look at errflg, so no error is left to it.
  subroutine stop_on_error(status)
    integer(c_int), intent(in) :: status

    if (status /= 0) call stop_with(text_at(skerry_wsm6_error()))
  end subroutine

  ! Starts the backend that SKERRY_BACKEND names, or the fastest, and says so in the log. As in WRF,
  ! every hail_opt but 1 means graupel.
  subroutine start_wsm6(den0, denr, dens, cl, cpv, hail_opt)
    real(c_double), intent(in) :: den0, denr, dens, cl, cpv
    integer, intent(in) :: hail_opt
    character(len(logged)) :: line

    call skerry_wsm6_default_constants(at_init)
    at_init%den0 = den0
    at_init%denr = denr
    at_init%dens = dens
    at_init%cliq = cl
    at_init%cpv = cpv
    call stop_on_error(skerry_wsm6_init(c_null_ptr, -1_c_int, at_init, merge(1_c_int, 0_c_int, hail_opt == 1)))
    line = text_at(skerry_wsm6_description())
    if (line == logged) return
    logged = line
#ifdef EM_CORE
    call wrf_message(trim(line))
#else
    write (error_unit, "(a)") trim(line)
#endif
  end subroutine

  ! A host that still starts its own WSM6 would otherwise get graupel where it asked for hail.
  subroutine require_started()
    if (logged(1:1) == " ") call stop_with("neither wsm6init nor the mp_wsm6_init of skerry has been called")
  end subroutine

end module skerry_wsm6
