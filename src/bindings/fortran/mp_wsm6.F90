! A replacement for mp_wsm6.F90 of NCAR's MMM-physics, which MPAS calls, that hands the work to
! skerry. It needs interface_wsm6.F90, and takes the kind of its reals from the host.
module mp_wsm6
  use, intrinsic :: iso_c_binding
  use ccpp_kind_types, only: kind_phys
  use skerry_wsm6
  implicit none
  private
  public :: mp_wsm6_init, mp_wsm6_run, mp_wsm6_finalize, refl10cm_wsm6

  integer(c_int), parameter :: real_bytes = storage_size(1.0_kind_phys) / 8

contains

  subroutine mp_wsm6_init(den0, denr, dens, cl, cpv, hail_opt, errmsg, errflg)
    real(kind_phys), intent(in) :: den0, denr, dens, cl, cpv
    integer, intent(in) :: hail_opt
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call start_wsm6(real(den0, c_double), real(denr, c_double), real(dens, c_double), &
                    real(cl, c_double), real(cpv, c_double), hail_opt)
    errmsg = ""
    errflg = 0
  end subroutine

  subroutine mp_wsm6_finalize(errmsg, errflg)
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ""
    errflg = 0
  end subroutine

  ! t is the temperature. The arrays may have any strides, and reach beyond ite and kte.
  subroutine mp_wsm6_run(t, q, qc, qi, qr, qs, qg, den, p, delz, delt, g, cpd, cpv, rd, rv, t0c, &
                         ep1, ep2, qmin, xls, xlv0, xlf0, den0, denr, cliq, cice, psat, &
                         rain, rainncv, sr, snow, snowncv, graupel, graupelncv, rainprod2d, evapprod2d, &
                         its, ite, kts, kte, errmsg, errflg)
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), dimension(its:, :), intent(inout) :: t, q, qc, qi, qr, qs, qg
    real(kind_phys), dimension(its:, :), intent(in) :: den, p, delz
    real(kind_phys), intent(in) :: delt, g, cpd, cpv, rd, rv, t0c, ep1, ep2, qmin, xls, xlv0, xlf0
    real(kind_phys), intent(in) :: den0, denr, cliq, cice, psat
    real(kind_phys), dimension(its:), intent(inout) :: rain, rainncv, sr
    real(kind_phys), dimension(its:), intent(inout), optional :: snow, snowncv, graupel, graupelncv
    real(kind_phys), dimension(its:, :), intent(inout), optional :: rainprod2d, evapprod2d
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg
    real(kind_phys), dimension(its:ite), target :: own_snow, own_snowncv, own_graupel, own_graupelncv
    real(kind_phys), dimension(:, :), allocatable, target :: own_rainprod, own_evapprod

    call require_started()
    errmsg = ""
    errflg = 0
    if (ite < its) return
    own_snow = 0
    own_graupel = 0
    if (present(snow)) own_snow = snow(:ite)
    if (present(graupel)) own_graupel = graupel(:ite)
    if (present(rainprod2d)) allocate (own_rainprod(its:ite, kts:kte))
    if (present(evapprod2d)) allocate (own_evapprod(its:ite, kts:kte))
    call step(t(:ite, kts:kte), q(:ite, kts:kte), qc(:ite, kts:kte), qi(:ite, kts:kte), qr(:ite, kts:kte), &
              qs(:ite, kts:kte), qg(:ite, kts:kte), den(:ite, kts:kte), p(:ite, kts:kte), delz(:ite, kts:kte), &
              rain(:ite), rainncv(:ite), sr(:ite))
    if (present(snow)) snow(:ite) = own_snow
    if (present(snowncv)) snowncv(:ite) = own_snowncv
    if (present(graupel)) graupel(:ite) = own_graupel
    if (present(graupelncv)) graupelncv(:ite) = own_graupelncv
    if (present(rainprod2d)) rainprod2d(:ite, kts:kte) = own_rainprod
    if (present(evapprod2d)) evapprod2d(:ite, kts:kte) = own_evapprod

  contains

    ! The compiler copies those sections that are not contiguous.
    subroutine step(t, q, qc, qi, qr, qs, qg, den, p, delz, rain, rainncv, sr)
      real(kind_phys), dimension(*), target, intent(inout) :: t, q, qc, qi, qr, qs, qg, rain, rainncv, sr
      real(kind_phys), dimension(*), target, intent(in) :: den, p, delz
      type(arrays_t) :: arrays
      type(radii_t) :: radii

      arrays = arrays_t(c_loc(t), c_loc(q), c_loc(qc), c_loc(qi), c_loc(qr), c_loc(qs), c_loc(qg), &
                        c_null_ptr, c_loc(den), c_loc(p), c_loc(delz), c_loc(rain), c_loc(rainncv), c_loc(sr), &
                        c_loc(own_snow), c_loc(own_snowncv), c_loc(own_graupel), c_loc(own_graupelncv))
      if (allocated(own_rainprod)) arrays%rainprod = c_loc(own_rainprod)
      if (allocated(own_evapprod)) arrays%evapprod = c_loc(own_evapprod)
      call skerry_wsm6_default_radii(radii)
      call stop_on_error(skerry_wsm6_step(real_bytes, arrays, &
                         bounds_t(its, ite, 1, 1, kts, kte, its, ite, 1, 1, kts, kte), real(delt, c_double), &
                         constants_t(cpd, cpv, cliq, cice, rv, ep2, t0c, psat, xlv0, xls, xlf0, &
                                     den0, denr, at_init%dens, qmin), radii))
    end subroutine
  end subroutine

  ! The reflectivity of one column. It is at least -35 dBZ, the floor that WRF and MPAS apply.
  subroutine refl10cm_wsm6(qv1d, qr1d, qs1d, qg1d, t1d, p1d, dbz, kts, kte)
    integer, intent(in) :: kts, kte
    real(kind_phys), dimension(kts:kte), target, intent(in) :: qv1d, qr1d, qs1d, qg1d, t1d, p1d
    real(kind_phys), dimension(kts:kte), target, intent(inout) :: dbz
    type(radii_t) :: radii

    call require_started()
    call skerry_wsm6_default_radii(radii)
    call stop_on_error(skerry_wsm6_diagnose(real_bytes, &
                       arrays_t(th=c_loc(t1d), q=c_loc(qv1d), qr=c_loc(qr1d), qs=c_loc(qs1d), qg=c_loc(qg1d), &
                                p=c_loc(p1d), refl_10cm=c_loc(dbz)), &
                       bounds_t(1, 1, 1, 1, kts, kte, 1, 1, 1, 1, kts, kte), at_init, radii))
  end subroutine

end module mp_wsm6
