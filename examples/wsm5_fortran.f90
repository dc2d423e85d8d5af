! Lets a warm cloud rain out of one column, through the calls that WRF makes.
program wsm5_fortran
  use module_mp_wsm5, only: wsm5, wsm5init
  implicit none
  integer, parameter :: nz = 10
  real, parameter :: rd = 287, rv = 461.6, cpd = 3.5 * rd, cpv = 4 * rv, cliq = 4190
  real, dimension(nz) :: th, q, qc, qr, qi, qs, den, pii, p, delz
  real :: rain(1), rainncv(1), sr(1), unused(1, 4), water
  integer :: k, step

  delz = 250
  p = [(1e5 * exp(-(k - 0.5) * 250 / 8400), k = 1, nz)]
  pii = (p / 1e5)**(rd / cpd)
  th = 288 / pii
  den = p / (rd * 288)
  q = rd / rv * 1690 / (p - 1690)  ! saturated at 288 K
  qc = merge(2e-3, 0., [(k > 2 .and. k < 8, k = 1, nz)])
  qr = 0
  qi = 0
  qs = 0
  rain = 0
  water = sum(den * delz * (q + qc))

  call wsm5init(1.28, 1000., 100., cliq, cpv, .false.)
  do step = 1, 180
    call wsm5(th, q, qc, qr, qi, qs, den, pii, p, delz, delt=10., g=9.81, cpd=cpd, cpv=cpv, &
              rd=rd, rv=rv, t0c=273.15, ep1=rv / rd - 1, ep2=rd / rv, qmin=1e-15, xls=2.85e6, &
              xlv0=2.5e6, xlf0=3.5e5, den0=1.28, denr=1000., cliq=cliq, cice=2106., psat=610.78, &
              rain=rain, rainncv=rainncv, sr=sr, refl_10cm=unused(:, 1), &
              has_reqc=0, has_reqi=0, has_reqs=0, &
              re_cloud=unused(:, 2), re_ice=unused(:, 3), re_snow=unused(:, 4), &
              ids=1, ide=2, jds=1, jde=2, kds=1, kde=nz + 1, ims=1, ime=1, jms=1, jme=1, &
              kms=1, kme=nz, its=1, ite=1, jts=1, jte=1, kts=1, kte=nz)
  end do

  water = water - sum(den * delz * (q + qc + qr))
  print "(f5.2, a, f5.2, a)", rain(1), " mm fell, and the column lost ", water, " mm"
  if (rain(1) < 1 .or. abs(rain(1) - water) > 0.05 * water) error stop
end program
