! Times WSM5 as WRF's driver calls it, on the size of the case conus, in three ways that must agree.
! Any argument makes the domain small, so that only the agreement counts.
program wsm5_caller
  use, intrinsic :: iso_fortran_env, only: int64
  use module_mp_wsm5, only: wsm5, wsm5init, wsm5_pin, wsm5_unpin
  implicit none
  integer, parameter :: nz = 35, halo = 5, steps = 10
  integer, parameter :: th = 1, q = 2, qc = 3, qr = 4, qi = 5, qs = 6, den = 7, pii = 8, p = 9, delz = 10
  real, parameter :: rd = 287, rv = 461.6, cpd = 3.5 * rd, cpv = 4 * rv, cliq = 4190
  real, allocatable, target :: air(:, :, :, :), ground(:, :, :)
  real, allocatable :: first_rain(:, :)
  integer :: nx, ny

  nx = merge(425, 16, command_argument_count() == 0)
  ny = merge(300, 64, command_argument_count() == 0)
  allocate(air(1 - halo:nx + halo, nz + 1, 1 - halo:ny + halo, 10))
  allocate(ground(1 - halo:nx + halo, 1 - halo:ny + halo, 3))
  call wsm5init(1.28, 1000., 100., cliq, cpv, .false.)

  call measure("all host threads on 64 tiles", 64)
  call measure("one call, ordinary arrays", 1)
  call wsm5_pin(air, size(air))
  call wsm5_pin(ground, size(ground))
  call measure("one call, pinned arrays", 1)
  call wsm5_unpin(air)
  call wsm5_unpin(ground)
  deallocate(air, ground, first_rain)

contains

  ! A standard atmosphere, with deep cloud in half of the columns.
  subroutine set_weather()
    real :: kelvin, pascal, vapour, cloud(1 - halo:nx + halo)
    integer :: i, j, k

    air = 0
    ground = 0
    do j = 1 - halo, ny + halo
      cloud = [(max(sin(i / 7.) * cos(j / 9.), 0.), i = 1 - halo, nx + halo)]
      do k = 1, nz
        kelvin = max(290 - 2.6 * (k - 0.5), 217.)
        pascal = 1e5 * exp(-(k - 0.5) * 400 / 7600)
        vapour = 611 * exp(17.67 * (kelvin - 273.15) / (kelvin - 29.65))
        air(:, k, j, delz) = 400
        air(:, k, j, p) = pascal
        air(:, k, j, pii) = (pascal / 1e5)**(rd / cpd)
        air(:, k, j, th) = kelvin / air(:, k, j, pii)
        air(:, k, j, den) = pascal / (rd * kelvin)
        air(:, k, j, q) = merge(1., 0.4, cloud > 0 .and. k < 20) * rd / rv * vapour / (pascal - vapour)
        if (k < 20) air(:, k, j, merge(qc, qs, kelvin > 268)) = 1e-3 * cloud
      end do
    end do
  end subroutine

  subroutine take_step(first_row, last_row)
    integer, intent(in) :: first_row, last_row
    real :: unused(1, 4)

    call wsm5(air(:, :, :, th), air(:, :, :, q), air(:, :, :, qc), air(:, :, :, qr), air(:, :, :, qi), &
              air(:, :, :, qs), air(:, :, :, den), air(:, :, :, pii), air(:, :, :, p), air(:, :, :, delz), &
              delt=72., g=9.81, cpd=cpd, cpv=cpv, rd=rd, rv=rv, t0c=273.15, ep1=rv / rd - 1, ep2=rd / rv, &
              qmin=1e-15, xls=2.85e6, xlv0=2.5e6, xlf0=3.5e5, den0=1.28, denr=1000., cliq=cliq, cice=2106., &
              psat=610.78, rain=ground(:, :, 1), rainncv=ground(:, :, 2), sr=ground(:, :, 3), &
              refl_10cm=unused(:, 1), has_reqc=0, has_reqi=0, has_reqs=0, &
              re_cloud=unused(:, 2), re_ice=unused(:, 3), re_snow=unused(:, 4), &
              ids=1, ide=nx + 1, jds=1, jde=ny + 1, kds=1, kde=nz + 1, &
              ims=1 - halo, ime=nx + halo, jms=1 - halo, jme=ny + halo, kms=1, kme=nz + 1, &
              its=1, ite=nx, jts=first_row, jte=last_row, kts=1, kte=nz)
  end subroutine

  ! The mean of the steps in the second of two runs.
  subroutine measure(name, tiles)
    character(*), intent(in) :: name
    integer, intent(in) :: tiles
    integer(int64) :: start, finish, rate
    integer :: run, step, tile

    do run = 1, 2
      call set_weather()
      call system_clock(start, rate)
      do step = 1, steps
        if (tiles == 1) then
          call take_step(1, ny)
        else
          !$omp parallel do schedule(dynamic)
          do tile = 1, tiles
            call take_step((tile - 1) * ny / tiles + 1, tile * ny / tiles)
          end do
        end if
      end do
      call system_clock(finish)
    end do
    if (.not. allocated(first_rain)) first_rain = ground(:, :, 1)
    if (.not. maxval(first_rain) > 0.1) error stop "no rain fell"
    if (.not. all(abs(ground(:, :, 1) - first_rain) <= 1e-4 * maxval(first_rain))) error stop "the rain differs"
    print "(a, t32, f9.2, a)", name, 1e3 * real(finish - start) / real(rate) / steps, " ms a step"
  end subroutine
end program
