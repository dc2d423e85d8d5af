! A replacement for mp_wsm6_effectRad.F90 of NCAR's MMM-physics. It goes with mp_wsm6.F90.
module mp_wsm6_effectrad
  use, intrinsic :: iso_c_binding
  use ccpp_kind_types, only: kind_phys
  use skerry_wsm6
  implicit none
  private
  public :: mp_wsm6_effectrad_init, mp_wsm6_effectrad_run, mp_wsm6_effectrad_finalize

contains

  subroutine mp_wsm6_effectrad_init(errmsg, errflg)
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ""
    errflg = 0
  end subroutine

  subroutine mp_wsm6_effectrad_finalize(errmsg, errflg)
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    call mp_wsm6_effectrad_init(errmsg, errflg)
  end subroutine

  subroutine mp_wsm6_effectrad_run(do_microp_re, t, qc, qi, qs, rho, qmin, t0c, re_qc_bg, re_qi_bg, re_qs_bg, &
                                   re_qc_max, re_qi_max, re_qs_max, re_qc, re_qi, re_qs, &
                                   its, ite, kts, kte, errmsg, errflg)
    logical, intent(in) :: do_microp_re
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), dimension(its:, :), intent(in) :: t, qc, qi, qs, rho
    real(kind_phys), intent(in) :: qmin, t0c, re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max
    real(kind_phys), dimension(its:, :), intent(inout) :: re_qc, re_qi, re_qs
    character(*), intent(out) :: errmsg
    integer, intent(out) :: errflg

    errmsg = ""
    errflg = 0
    if (.not. do_microp_re .or. ite < its) return
    call require_started()
    call diagnose(t(:ite, kts:kte), qc(:ite, kts:kte), qi(:ite, kts:kte), qs(:ite, kts:kte), rho(:ite, kts:kte), &
                  re_qc(:ite, kts:kte), re_qi(:ite, kts:kte), re_qs(:ite, kts:kte))

  contains

    ! The compiler copies those sections that are not contiguous.
    subroutine diagnose(t, qc, qi, qs, rho, re_qc, re_qi, re_qs)
      real(kind_phys), dimension(*), target, intent(in) :: t, qc, qi, qs, rho
      real(kind_phys), dimension(*), target, intent(inout) :: re_qc, re_qi, re_qs
      type(constants_t) :: constants

      constants = at_init
      constants%qmin = qmin
      constants%t0c = t0c
      call stop_on_error(skerry_wsm6_diagnose(int(storage_size(t0c) / 8, c_int), &
                         arrays_t(th=c_loc(t), qc=c_loc(qc), qi=c_loc(qi), qs=c_loc(qs), den=c_loc(rho), &
                                  re_cloud=c_loc(re_qc), re_ice=c_loc(re_qi), re_snow=c_loc(re_qs)), &
                         bounds_t(its, ite, 1, 1, kts, kte, its, ite, 1, 1, kts, kte), constants, &
                         radii_t(re_qc_bg, re_qi_bg, re_qs_bg, re_qc_max, re_qi_max, re_qs_max)))
    end subroutine
  end subroutine

end module mp_wsm6_effectrad
