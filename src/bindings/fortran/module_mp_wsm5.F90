! A replacement for phys/module_mp_wsm5.F of WRF that hands the work to skerry.
! It follows the default REAL, so the one file serves single and double builds, and it needs no
! other file. Every build of WRF defines EM_CORE.
module module_mp_wsm5
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: wsm5init, wsm5, wsm5_pin, wsm5_unpin

  ! The structures and functions of skerry/wsm5/wsm5.h.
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
    type(c_ptr) :: th, q, qc, qi, qr, qs, pii, den, p, delz, rain, rainncv, sr, snow, snowncv
    type(c_ptr) :: refl_10cm, re_cloud, re_ice, re_snow
  end type

  interface
    subroutine skerry_wsm5_default_constants(constants) bind(c)
      import :: constants_t
      type(constants_t), intent(out) :: constants
    end subroutine

    integer(c_int) function skerry_wsm5_init(backend, device, constants) bind(c)
      import :: c_int, c_ptr, constants_t
      type(c_ptr), value :: backend
      integer(c_int), value :: device
      type(constants_t), intent(in) :: constants
    end function

    integer(c_int) function skerry_wsm5_set_radii(radii) bind(c)
      import :: c_int, radii_t
      type(radii_t), intent(in) :: radii
    end function

    type(c_ptr) function skerry_wsm5_description() bind(c)
      import :: c_ptr
    end function

    integer(c_int) function skerry_wsm5_step(real_bytes, arrays, bounds, dt, constants) bind(c)
      import :: c_int, c_double, arrays_t, bounds_t, constants_t
      integer(c_int), value :: real_bytes
      type(arrays_t), intent(in) :: arrays
      type(bounds_t), intent(in) :: bounds
      real(c_double), value :: dt
      type(constants_t), intent(in) :: constants
    end function

    integer(c_int) function skerry_wsm5_pin(array, bytes) bind(c)
      import :: c_int, c_ptr, c_size_t
      type(c_ptr), value :: array
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function skerry_wsm5_unpin(array) bind(c)
      import :: c_int, c_ptr
      type(c_ptr), value :: array
    end function

    type(c_ptr) function skerry_wsm5_error() bind(c)
      import :: c_ptr
    end function

    subroutine c_exit(status) bind(c, name="exit")
      import :: c_int
      integer(c_int), value :: status
    end subroutine

    integer(c_size_t) function strlen(text) bind(c)
      import :: c_ptr, c_size_t
      type(c_ptr), value :: text
    end function
  end interface

  integer(c_int), parameter :: real_bytes = storage_size(1.0) / 8
  logical, save :: is_started = .false.

#ifdef EM_CORE
  ! The radii of empty cells before WRF 4.2.2. Later versions name theirs in module_model_constants,
  ! and those hide these in set_radii_of_wrf.
  real, parameter :: re_qc_bg = 2.51e-6, re_qi_bg = 10.01e-6, re_qs_bg = 25e-6
#endif

contains

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(1024) :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(address, letters, [min(int(strlen(address)), len(text))])
    text = transfer(letters, text(:size(letters)))
  end function

  subroutine stop_on_error(status)
    integer(c_int), intent(in) :: status
    character(1024) :: message

    if (status == 0) return
    ! Threads that stop at the same time would crash in the exit handlers.
    !$omp critical (skerry_stop)
    message = "skerry wsm5: " // trim(text_at(skerry_wsm5_error()))
    write (error_unit, "(a)") trim(message)
    flush (error_unit)
#ifdef EM_CORE
    call wrf_error_fatal(trim(message))
#endif
    call c_exit(1_c_int)
    !$omp end critical (skerry_stop)
  end subroutine

#ifdef EM_CORE
  subroutine set_radii_of_wrf()
    use module_model_constants

    call stop_on_error(skerry_wsm5_set_radii(radii_t(re_qc_bg, re_qi_bg, re_qs_bg, 50e-6, 125e-6, 999e-6)))
  end subroutine
#endif

  ! Starts the backend that SKERRY_BACKEND names, or the fastest, and says so in the log.
  subroutine wsm5init(den0, denr, dens, cl, cpv, allowed_to_read)
    real, intent(in) :: den0, denr, dens, cl, cpv
    logical, intent(in) :: allowed_to_read
    type(constants_t) :: constants
    character(1024) :: line

    call skerry_wsm5_default_constants(constants)
    constants%den0 = den0
    constants%denr = denr
    constants%dens = dens
    constants%cliq = cl
    constants%cpv = cpv
    call stop_on_error(skerry_wsm5_init(c_null_ptr, -1_c_int, constants))
    if (is_started) return
    is_started = .true.
    line = text_at(skerry_wsm5_description())
#ifdef EM_CORE
    call set_radii_of_wrf()
    call wrf_message(trim(line))
#else
    write (error_unit, "(a)") trim(line)
#endif
  end subroutine

  ! The arrays are of assumed size, since the unused ones may be dummies of one element.
  subroutine wsm5(th, q, qc, qr, qi, qs, den, pii, p, delz, delt, g, cpd, cpv, rd, rv, t0c, &
                  ep1, ep2, qmin, xls, xlv0, xlf0, den0, denr, cliq, cice, psat, &
                  rain, rainncv, snow, snowncv, sr, refl_10cm, diagflag, do_radar_ref, &
                  has_reqc, has_reqi, has_reqs, re_cloud, re_ice, re_snow, &
                  ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, &
                  its, ite, jts, jte, kts, kte)
    real, dimension(*), target, intent(inout) :: th, q, qc, qr, qi, qs
    real, dimension(*), target, intent(in) :: den, pii, p, delz
    real, intent(in) :: delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, xls, xlv0, xlf0
    real, intent(in) :: den0, denr, cliq, cice, psat
    real, dimension(*), target, intent(inout) :: rain, rainncv, sr
    real, dimension(*), target, intent(inout), optional :: snow, snowncv
    real, dimension(*), target, intent(inout), optional :: refl_10cm, re_cloud, re_ice, re_snow
    logical, intent(in), optional :: diagflag
    integer, intent(in), optional :: do_radar_ref, has_reqc, has_reqi, has_reqs
    integer, intent(in) :: ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme
    integer, intent(in) :: its, ite, jts, jte, kts, kte
    type(arrays_t) :: arrays
    type(constants_t) :: constants

    arrays = arrays_t(c_loc(th), c_loc(q), c_loc(qc), c_loc(qi), c_loc(qr), c_loc(qs), &
                      c_loc(pii), c_loc(den), c_loc(p), c_loc(delz), &
                      c_loc(rain), c_loc(rainncv), c_loc(sr), c_null_ptr, c_null_ptr, &
                      c_null_ptr, c_null_ptr, c_null_ptr, c_null_ptr)
    if (present(snow)) arrays%snow = c_loc(snow)
    if (present(snowncv)) arrays%snowncv = c_loc(snowncv)
    if (present(refl_10cm) .and. present(diagflag) .and. present(do_radar_ref)) then
      if (diagflag .and. do_radar_ref == 1) arrays%refl_10cm = c_loc(refl_10cm)
    end if
    if (present(has_reqc) .and. present(has_reqi) .and. present(has_reqs)) then
      if (has_reqc /= 0 .and. has_reqi /= 0 .and. has_reqs /= 0) then
        if (present(re_cloud)) arrays%re_cloud = c_loc(re_cloud)
        if (present(re_ice)) arrays%re_ice = c_loc(re_ice)
        if (present(re_snow)) arrays%re_snow = c_loc(re_snow)
      end if
    end if

    ! The density of snow is not among the arguments: only that of wsm5init counts.
    call skerry_wsm5_default_constants(constants)
    constants = constants_t(cpd, cpv, cliq, cice, rv, ep2, t0c, psat, xlv0, xls, xlf0, &
                            den0, denr, constants%dens, qmin)
    call stop_on_error(skerry_wsm5_step(real_bytes, arrays, &
                       bounds_t(ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte), &
                       real(delt, c_double), constants))
  end subroutine

  ! Lets the GPU reach a whole, contiguous array directly. Unpin it before it is freed.
  subroutine wsm5_pin(array, elements)
    real, dimension(*), target, intent(in) :: array
    integer, intent(in) :: elements

    call stop_on_error(skerry_wsm5_pin(c_loc(array), int(elements, c_size_t) * real_bytes))
  end subroutine

  subroutine wsm5_unpin(array)
    real, dimension(*), target, intent(in) :: array

    call stop_on_error(skerry_wsm5_unpin(c_loc(array)))
  end subroutine

end module module_mp_wsm5
