! A replacement for phys/module_mp_wsm6.F of WRF that hands the work to skerry. It needs
! interface_wsm6.F90, and follows the default REAL, so it serves single and double builds.
module module_mp_wsm6
  use, intrinsic :: iso_c_binding
  use skerry_wsm6
  implicit none
  private
  public :: wsm6init, wsm6, wsm6_pin, wsm6_unpin

  integer(c_int), parameter :: real_bytes = storage_size(1.0) / 8

#ifdef EM_CORE
  ! The radii of empty cells before WRF 4.2.2. Later versions name theirs in module_model_constants,
  ! and those hide these in radii_of_host.
  real, parameter :: re_qc_bg = 2.51e-6, re_qi_bg = 10.01e-6, re_qs_bg = 25e-6
#endif

contains

  ! For a call without the limits, as before WRF 4.6.
  function radii_of_host() result(host_radii)
#ifdef EM_CORE
    use module_model_constants
#endif
    type(radii_t) :: host_radii

    call skerry_wsm6_default_radii(host_radii)
#ifdef EM_CORE
    host_radii%re_qc_bg = re_qc_bg
    host_radii%re_qi_bg = re_qi_bg
    host_radii%re_qs_bg = re_qs_bg
#endif
  end function

  subroutine wsm6init(den0, denr, dens, cl, cpv, hail_opt, allowed_to_read)
    real, intent(in) :: den0, denr, dens, cl, cpv
    integer, intent(in) :: hail_opt
    logical, intent(in) :: allowed_to_read

    call start_wsm6(real(den0, c_double), real(denr, c_double), real(dens, c_double), &
                    real(cl, c_double), real(cpv, c_double), hail_opt)
  end subroutine

  ! The arrays are of assumed size, since the unused ones may be dummies of one element.
  subroutine wsm6(th, q, qc, qr, qi, qs, qg, den, pii, p, delz, delt, g, cpd, cpv, rd, rv, t0c, &
                  ep1, ep2, qmin, xls, xlv0, xlf0, den0, denr, cliq, cice, psat, &
                  rain, rainncv, snow, snowncv, graupel, graupelncv, sr, &
                  refl_10cm, diagflag, do_radar_ref, has_reqc, has_reqi, has_reqs, &
                  re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max, re_cloud, re_ice, re_snow, &
                  ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, &
                  its, ite, jts, jte, kts, kte, errmsg, errflg, wetscav_on, evapprod, rainprod)
    real, dimension(*), target, intent(inout) :: th, q, qc, qr, qi, qs, qg, rain, rainncv, sr
    real, dimension(*), target, intent(in) :: den, pii, p, delz
    real, intent(in) :: delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, xls, xlv0, xlf0
    real, intent(in) :: den0, denr, cliq, cice, psat
    real, dimension(*), target, intent(inout), optional :: snow, snowncv, graupel, graupelncv
    real, dimension(*), target, intent(inout), optional :: refl_10cm, re_cloud, re_ice, re_snow
    logical, intent(in), optional :: diagflag, wetscav_on
    integer, intent(in), optional :: do_radar_ref, has_reqc, has_reqi, has_reqs
    real, intent(in), optional :: re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max
    integer, intent(in) :: ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme
    integer, intent(in) :: its, ite, jts, jte, kts, kte
    character(*), intent(out), optional :: errmsg
    integer, intent(out), optional :: errflg
    real, dimension(ims:ime, kms:kme, jms:jme), target, intent(inout), optional :: evapprod, rainprod
    type(arrays_t) :: arrays
    type(radii_t) :: radii
    logical :: scavenges

    call require_started()
    arrays = arrays_t(c_loc(th), c_loc(q), c_loc(qc), c_loc(qi), c_loc(qr), c_loc(qs), c_loc(qg), &
                      c_loc(pii), c_loc(den), c_loc(p), c_loc(delz), c_loc(rain), c_loc(rainncv), c_loc(sr))
    if (present(snow)) arrays%snow = c_loc(snow)
    if (present(snowncv)) arrays%snowncv = c_loc(snowncv)
    if (present(graupel)) arrays%graupel = c_loc(graupel)
    if (present(graupelncv)) arrays%graupelncv = c_loc(graupelncv)
    if (present(refl_10cm) .and. present(diagflag) .and. present(do_radar_ref)) then
      if (diagflag .and. do_radar_ref == 1) arrays%refl_10cm = c_loc(refl_10cm)
    end if
    if (is_on(has_reqc) .and. is_on(has_reqi) .and. is_on(has_reqs)) then
      if (present(re_cloud)) arrays%re_cloud = c_loc(re_cloud)
      if (present(re_ice)) arrays%re_ice = c_loc(re_ice)
      if (present(re_snow)) arrays%re_snow = c_loc(re_snow)
    end if
    scavenges = .true.
    if (present(wetscav_on)) scavenges = wetscav_on
    if (present(rainprod) .and. scavenges) arrays%rainprod = c_loc(rainprod)
    if (present(evapprod) .and. scavenges) arrays%evapprod = c_loc(evapprod)

    radii = radii_of_host()
    if (present(re_qc_bg)) radii%re_qc_bg = re_qc_bg
    if (present(re_qi_bg)) radii%re_qi_bg = re_qi_bg
    if (present(re_qs_bg)) radii%re_qs_bg = re_qs_bg
    if (present(re_qc_max)) radii%re_qc_max = re_qc_max
    if (present(re_qi_max)) radii%re_qi_max = re_qi_max
    if (present(re_qs_max)) radii%re_qs_max = re_qs_max

    call stop_on_error(skerry_wsm6_step(real_bytes, arrays, &
                       bounds_t(ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte), real(delt, c_double), &
                       constants_t(cpd, cpv, cliq, cice, rv, ep2, t0c, psat, xlv0, xls, xlf0, &
                                   den0, denr, at_init%dens, qmin), radii))
    if (present(rainprod) .and. .not. scavenges) rainprod(its:ite, kts:kte, jts:jte) = 0
    if (present(evapprod) .and. .not. scavenges) evapprod(its:ite, kts:kte, jts:jte) = 0
    if (present(errmsg)) errmsg = ""
    if (present(errflg)) errflg = 0
  end subroutine

  pure logical function is_on(switch)
    integer, intent(in), optional :: switch

    is_on = present(switch)
    if (is_on) is_on = switch /= 0
  end function

  ! Lets the GPU reach a whole, contiguous array directly. Unpin it before it is freed.
  subroutine wsm6_pin(array, elements)
    real, dimension(*), target, intent(in) :: array
    integer, intent(in) :: elements

    call stop_on_error(skerry_wsm6_pin(c_loc(array), int(elements, c_size_t) * real_bytes))
  end subroutine

  subroutine wsm6_unpin(array)
    real, dimension(*), target, intent(in) :: array

    call stop_on_error(skerry_wsm6_unpin(c_loc(array)))
  end subroutine

end module module_mp_wsm6
