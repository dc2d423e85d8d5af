! Calls the modules as WRF and MPAS do. It is built with single and with double default reals.
! fortran_test wsm5|wsm6 DATA_FOLDER [MODE], where MODE is bad-bounds, bad-step-in-threads,
! not-started, chosen-threads or dynamic-threads.
program fortran_test
  use, intrinsic :: iso_c_binding
  use omp_lib
  use module_mp_wsm5
  use module_mp_wsm6
  use mp_wsm6
  use mp_wsm6_effectrad
  implicit none

  real, parameter :: untouched = -777
  character(7), parameter :: suffix = merge(".single", ".double", storage_size(1.0) == 32)
  character(9), parameter :: field_names(15) = [character(9) :: "th", "q", "qc", "qr", "qi", "qs", &
    "den", "pii", "p", "delz", "qg", "refl_10cm", "re_cloud", "re_ice", "re_snow"]
  character(10), parameter :: plane_names(7) = [character(10) :: "rain", "rainncv", "snow", "snowncv", "sr", &
    "graupel", "graupelncv"]

  ! The tile is 1:nx, 1:nz, 1:ny.
  type domain
    integer :: nx, nz, ny
    real :: dt
    real, allocatable :: f(:, :, :, :), s(:, :, :)
  end type

  interface
    integer(c_int) function nc_open(path, mode, file) bind(c)
      import
      character(c_char) :: path(*)
      integer(c_int), value :: mode
      integer(c_int) :: file
    end function
    integer(c_int) function nc_inq_varid(file, name, variable) bind(c)
      import
      integer(c_int), value :: file
      character(c_char) :: name(*)
      integer(c_int) :: variable
    end function
    integer(c_int) function nc_get_var_double(file, variable, values) bind(c)
      import
      integer(c_int), value :: file, variable
      real(c_double) :: values(*)
    end function
    integer(c_int) function nc_inq_dimlen(file, dimension, length) bind(c)
      import
      integer(c_int), value :: file, dimension
      integer(c_size_t) :: length
    end function
  end interface

  character(4096) :: scheme, folder, mode, inner_name
  logical :: six
  real :: inner_dt
  type(domain) :: outer, inner, outer_alone, inner_alone, d
  integer :: n, tile, threads

  call get_command_argument(1, scheme)
  call get_command_argument(2, folder)
  call get_command_argument(3, mode)
  six = scheme == "wsm6"
  inner_name = merge("convection", "long_dt   ", six)
  inner_dt = merge(30., 300., six)
  ! With more threads than cores, a dynamic team is always short of some.
  if (mode == "chosen-threads" .or. mode == "dynamic-threads") call omp_set_num_threads(omp_get_num_procs() + 1)
  call omp_set_dynamic(mode == "dynamic-threads")
  threads = omp_get_max_threads()
  if (.not. six) call wsm5init(1.28, 1000., 100., 4190., 4. * 461.6, .true.)
  if (six .and. mode /= "not-started") call wsm6init(1.28, 1000., 100., 4190., 4. * 461.6, 0, .true.)

  outer_alone = load("melting", 72., 0)
  call whole(outer_alone, .true.)
  call require_like_wrf(outer_alone, "melting" // suffix)
  inner_alone = load(trim(inner_name), inner_dt, 0)
  call whole(inner_alone, .true.)
  call require_like_wrf(inner_alone, trim(inner_name) // suffix)

  d = load("melting", 72., 5)
  if (mode == "bad-bounds") call step(d, 1, d%nx + 6, 1, d%ny, .false.)
  if (mode == "bad-step-in-threads") d%dt = -1

  ! Threads on tiles of their own, with halos and negative lower bounds.
  !$omp parallel do num_threads(4) schedule(static, 1)
  do tile = 0, 2 * d%ny - 1
    call step(d, 1 + mod(tile, 2) * 5, merge(5, d%nx, mod(tile, 2) == 0), 1 + tile / 2, 1 + tile / 2, .true.)
  end do
  call require_same(d, outer_alone, 15, "tiles in threads")

  ! Two sizes in turn, as with nests.
  do n = 1, 2
    outer = load("melting", 72., 5)
    inner = load(trim(inner_name), inner_dt, 2)
    call whole(outer, .true.)
    call whole(inner, .true.)
    call require_same(outer, outer_alone, 15, "the outer nest")
    call require_same(inner, inner_alone, 15, "the inner nest")
  end do

  ! Adjacent slices of one pinned array, as WRF's moisture is.
  d = load("melting", 72., 5)
  do n = 1, 10
    if (six) call wsm6_pin(d%f(:, :, :, n), size(d%f(:, :, :, n)))
    if (.not. six) call wsm5_pin(d%f(:, :, :, n), size(d%f(:, :, :, n)))
  end do
  call whole(d, .true.)
  do n = 1, 10
    if (six) call wsm6_unpin(d%f(:, :, :, n))
    if (.not. six) call wsm5_unpin(d%f(:, :, :, n))
  end do
  call require_same(d, outer_alone, 15, "pinned arrays")

  d = load(trim(inner_name), inner_dt, 3)
  call whole(d, .false.)
  call require(all(d%f(:, :, :, 12:) == untouched), "diagnostics that are off stay untouched")
  call require_same(d, inner_alone, 11, "diagnostics off")
  do n = 1, 3
    call check_dummies(n)
  end do
  if (six) then
    call check_mpas()
    call check_hail()
  else if (storage_size(1.0) == 32) then
    call check_original_wrapper()
  end if
  call require(omp_get_max_threads() == threads, "the host's thread count stays")
  call require(omp_get_dynamic() .eqv. mode == "dynamic-threads", "the host's dynamic teams stay")
  print "(a)", "passed"

contains

  subroutine require(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (condition) return
    print "(2a)", "FAILED: ", what
    stop 3
  end subroutine

  integer(c_int) function open_case(name) result(file)
    character(*), intent(in) :: name

    call require(nc_open(trim(folder) // "/" // name // ".nc" // c_null_char, 0, file) == 0, "open " // name)
  end function

  function variable(file, name, nx, nz, ny) result(values)
    integer, intent(in) :: file, nx, nz, ny
    character(*), intent(in) :: name
    real :: values(nx, nz, ny)
    real(c_double) :: stored(nx, nz, ny)
    integer(c_int) :: id

    call require(nc_inq_varid(file, trim(name) // c_null_char, id) == 0, "find " // name)
    call require(nc_get_var_double(file, id, stored) == 0, "read " // name)
    values = real(stored)
  end function

  type(domain) function load(name, dt, halo) result(d)
    character(*), intent(in) :: name
    real, intent(in) :: dt
    integer, intent(in) :: halo
    integer(c_size_t) :: lengths(0:2)
    integer :: file, n

    file = open_case(name // ".in")
    do n = 0, 2
      call require(nc_inq_dimlen(file, n, lengths(n)) == 0, "dimensions of " // name)
    end do
    d = domain(int(lengths(2)), int(lengths(1)), int(lengths(0)), dt)
    allocate (d%f(1 - halo:d%nx + halo, d%nz + min(halo, 1), 1 - halo:d%ny + halo, 15), source=untouched)
    allocate (d%s(1 - halo:d%nx + halo, 1 - halo:d%ny + halo, 7), source=untouched)
    d%f(1:d%nx, 1:d%nz, 1:d%ny, 11) = 0
    do n = 1, merge(11, 10, six)
      d%f(1:d%nx, 1:d%nz, 1:d%ny, n) = variable(file, field_names(n), d%nx, d%nz, d%ny)
    end do
    d%s(1:d%nx, 1:d%ny, [1, 3, 6]) = 0
    if (.not. six) d%s(1:d%nx, 1:d%ny, 7) = 0
  end function

  subroutine call_scheme(d, its, ite, jts, jte, refl, re_c, re_i, re_s, has_req, snow, snowncv, diagflag, &
                         do_radar_ref, wetscav_on, rainprod, evapprod)
    type(domain), intent(inout) :: d
    integer, intent(in) :: its, ite, jts, jte, has_req(3)
    real, intent(inout) :: refl(*), re_c(*), re_i(*), re_s(*)
    real, intent(inout), optional :: snow(*), snowncv(*)
    logical, intent(in), optional :: diagflag
    integer, intent(in), optional :: do_radar_ref
    logical, intent(in), optional :: wetscav_on
    real, intent(inout), optional :: rainprod(*), evapprod(*)
    character(80) :: errmsg
    integer :: errflg

    if (six) then
      call wsm6(th=d%f(:, :, :, 1), q=d%f(:, :, :, 2), qc=d%f(:, :, :, 3), qr=d%f(:, :, :, 4), &
                qi=d%f(:, :, :, 5), qs=d%f(:, :, :, 6), den=d%f(:, :, :, 7), pii=d%f(:, :, :, 8), &
                p=d%f(:, :, :, 9), delz=d%f(:, :, :, 10), delt=d%dt, g=9.81, cpd=1004.5, cpv=4. * 461.6, &
                rd=287., rv=461.6, t0c=273.15, ep1=461.6 / 287. - 1, ep2=287. / 461.6, qmin=1e-15, &
                xls=2.85e6, xlv0=2.5e6, xlf0=3.5e5, den0=1.28, denr=1000., cliq=4190., cice=2106., &
                psat=610.78, rain=d%s(:, :, 1), rainncv=d%s(:, :, 2), snow=snow, snowncv=snowncv, &
                sr=d%s(:, :, 5), refl_10cm=refl, diagflag=diagflag, do_radar_ref=do_radar_ref, &
                has_reqc=has_req(1), has_reqi=has_req(2), has_reqs=has_req(3), &
                re_cloud=re_c, re_ice=re_i, re_snow=re_s, &
                qg=d%f(:, :, :, 11), graupel=d%s(:, :, 6), graupelncv=d%s(:, :, 7), errmsg=errmsg, errflg=errflg, &
                re_qc_bg=2.49e-6, re_qi_bg=4.99e-6, re_qs_bg=9.99e-6, re_qc_max=50e-6, re_qi_max=125e-6, &
                re_qs_max=999e-6, wetscav_on=wetscav_on, rainprod=rainprod, evapprod=evapprod, &
                ids=1, ide=d%nx + 1, jds=1, jde=d%ny + 1, kds=1, kde=d%nz + 1, &
                ims=lbound(d%f, 1), ime=ubound(d%f, 1), jms=lbound(d%f, 3), jme=ubound(d%f, 3), &
                kms=1, kme=ubound(d%f, 2), its=its, ite=ite, jts=jts, jte=jte, kts=1, kte=d%nz)
      call require(errflg == 0, "errflg")
    else
      call wsm5(th=d%f(:, :, :, 1), q=d%f(:, :, :, 2), qc=d%f(:, :, :, 3), qr=d%f(:, :, :, 4), &
                qi=d%f(:, :, :, 5), qs=d%f(:, :, :, 6), den=d%f(:, :, :, 7), pii=d%f(:, :, :, 8), &
                p=d%f(:, :, :, 9), delz=d%f(:, :, :, 10), delt=d%dt, g=9.81, cpd=1004.5, cpv=4. * 461.6, &
                rd=287., rv=461.6, t0c=273.15, ep1=461.6 / 287. - 1, ep2=287. / 461.6, qmin=1e-15, &
                xls=2.85e6, xlv0=2.5e6, xlf0=3.5e5, den0=1.28, denr=1000., cliq=4190., cice=2106., &
                psat=610.78, rain=d%s(:, :, 1), rainncv=d%s(:, :, 2), snow=snow, snowncv=snowncv, &
                sr=d%s(:, :, 5), refl_10cm=refl, diagflag=diagflag, do_radar_ref=do_radar_ref, &
                has_reqc=has_req(1), has_reqi=has_req(2), has_reqs=has_req(3), &
                re_cloud=re_c, re_ice=re_i, re_snow=re_s, &
                ids=1, ide=d%nx + 1, jds=1, jde=d%ny + 1, kds=1, kde=d%nz + 1, &
                ims=lbound(d%f, 1), ime=ubound(d%f, 1), jms=lbound(d%f, 3), jme=ubound(d%f, 3), &
                kms=1, kme=ubound(d%f, 2), its=its, ite=ite, jts=jts, jte=jte, kts=1, kte=d%nz)
    end if
  end subroutine

  subroutine step(d, its, ite, jts, jte, diagnose)
    type(domain), intent(inout) :: d
    integer, intent(in) :: its, ite, jts, jte
    logical, intent(in) :: diagnose

    call call_scheme(d, its, ite, jts, jte, d%f(:, :, :, 12), d%f(:, :, :, 13), d%f(:, :, :, 14), d%f(:, :, :, 15), &
                     spread(merge(1, 0, diagnose), 1, 3), d%s(:, :, 3), d%s(:, :, 4), diagnose, 1)
  end subroutine

  subroutine whole(d, diagnose)
    type(domain), intent(inout) :: d
    logical, intent(in) :: diagnose

    call step(d, 1, d%nx, 1, d%ny, diagnose)
  end subroutine

  ! This is about the order of the arguments; the C++ tests hold the numbers to their limits.
  subroutine require_like_wrf(d, name)
    type(domain), intent(in) :: d
    character(*), intent(in) :: name
    integer, parameter :: species_of_radius(13:15) = [3, 5, 6]
    real :: expected(d%nx, d%nz, d%ny), error(d%nx, d%nz, d%ny), plane(d%nx, 1, d%ny)
    logical :: steady(d%nx, d%ny)
    integer :: file, n

    file = open_case(name)
    steady = all(variable(file, "sensitive", d%nx, 1, d%ny) == 0, 2)
    do n = 1, 15
      if (n >= 7 .and. n <= merge(10, 11, six)) cycle
      expected = variable(file, field_names(n), d%nx, d%nz, d%ny)
      error = abs(d%f(:, :, :, n) - expected)
      ! A trace that rounding has left makes a radius jump from its background.
      if (n >= 13) where (d%f(:, :, :, species_of_radius(n)) < 1e-9 .and. error < 16e-6) error = 0
      call require(sum(sum(error, 2), steady) < 1e-3 * sum(abs(expected)), field_names(n))
    end do
    do n = 1, merge(7, 5, six)
      plane = variable(file, plane_names(n), d%nx, 1, d%ny)
      call require(sum(abs(d%s(:, :, n) - plane(:, 1, :)), steady) <= 1e-3 * sum(plane), plane_names(n))
    end do
  end subroutine

  ! Bit for bit in the tile, for the first `fields` fields, and nothing changed outside it.
  subroutine require_same(d, alone, fields, what)
    type(domain), intent(in) :: d, alone
    integer, intent(in) :: fields
    character(*), intent(in) :: what

    call require(all(d%f(1:d%nx, 1:d%nz, 1:d%ny, :fields) == alone%f(:, :, :, :fields)), what // ": fields")
    call require(all(d%s(1:d%nx, 1:d%ny, :) == alone%s), what // ": planes")
    call require(count(d%f /= untouched) == fields * d%nx * d%nz * d%ny, what // ": halos of fields")
    call require(count(d%s /= untouched) == 7 * d%nx * d%ny, what // ": halos of planes")
  end subroutine

  ! Each way of switching the diagnostics off, with dummies of one element, and without snow.
  subroutine check_dummies(way)
    integer, intent(in) :: way
    type(domain) :: d
    real :: dummy(1, 4)

    dummy = untouched
    d = load(trim(inner_name), inner_dt, 3)
    select case (way)
    case (1)
      call call_scheme(d, 1, d%nx, 1, d%ny, dummy(:, 1), dummy(:, 2), dummy(:, 3), dummy(:, 4), [0, 0, 0])
    case (2)
      call call_scheme(d, 1, d%nx, 1, d%ny, dummy(:, 1), dummy(:, 2), dummy(:, 3), dummy(:, 4), [1, 0, 1], &
                       diagflag=.true., do_radar_ref=0)
    case (3)
      call call_scheme(d, 1, d%nx, 1, d%ny, dummy(:, 1), dummy(:, 2), dummy(:, 3), dummy(:, 4), [1, 1, 0], &
                       diagflag=.false., do_radar_ref=1)
    end select
    call require(all(dummy == untouched), "dummies stay untouched")
    d%s(1:d%nx, 1:d%ny, 3:4) = inner_alone%s(:, :, 3:4)
    call require_same(d, inner_alone, 11, "without snow and snowncv")
  end subroutine

  ! Temperature, a row at a time, in strided arrays that reach beyond the call's bounds.
  subroutine check_mpas()
    type(domain) :: d, chem
    real, allocatable :: f(:, :, :), s(:, :), made(:, :, :, :)
    character(80) :: errmsg
    integer :: errflg, i, j, nx, nz

    chem = load("melting", 72., 0)
    nx = chem%nx
    nz = chem%nz
    allocate (made(nx, nz, chem%ny, 2), f(17, 3:nx + 4, nz + 1), s(7, 3:nx + 4), source=untouched)
    call call_scheme(chem, 1, nx, 1, chem%ny, f, f, f, f, [0, 0, 0], wetscav_on=.false., &
                     rainprod=made(:, :, :, 1), evapprod=made(:, :, :, 2))
    call require(all(made == 0), "nothing is made without wet scavenging")
    chem = load("melting", 72., 0)
    call call_scheme(chem, 1, nx, 1, chem%ny, f, f, f, f, [0, 0, 0], wetscav_on=.true., &
                     rainprod=made(:, :, :, 1), evapprod=made(:, :, :, 2))
    call require(maxval(made(:, :, :, 1)) > 1e-9 .and. maxval(made(:, :, :, 2)) > 1e-9, "rain forms and evaporates")

    d = load("melting", 72., 0)
    d%f(:, :, :, 1) = d%f(:, :, :, 1) * d%f(:, :, :, 8)
    do j = 1, d%ny
      do i = 1, nx
        f(:15, i + 2, :nz) = transpose(d%f(i, :, j, :))
        s(:, i + 2) = d%s(i, j, :)
      end do
      call mp_wsm6_run(t=f(1, :, :), q=f(2, :, :), qc=f(3, :, :), qr=f(4, :, :), qi=f(5, :, :), qs=f(6, :, :), &
                       den=f(7, :, :), p=f(9, :, :), delz=f(10, :, :), qg=f(11, :, :), delt=d%dt, g=9.81, cpd=1004.5, &
                       cpv=4. * 461.6, rd=287., rv=461.6, t0c=273.15, ep1=461.6 / 287. - 1, ep2=287. / 461.6, &
                       qmin=1e-15, xls=2.85e6, xlv0=2.5e6, xlf0=3.5e5, den0=1.28, denr=1000., cliq=4190., cice=2106., &
                       psat=610.78, rain=s(1, :), rainncv=s(2, :), snow=s(3, :), snowncv=s(4, :), sr=s(5, :), &
                       graupel=s(6, :), graupelncv=s(7, :), rainprod2d=f(16, :, :), evapprod2d=f(17, :, :), &
                       its=3, ite=nx + 2, kts=1, kte=nz, errmsg=errmsg, errflg=errflg)
      call mp_wsm6_effectrad_run(.true., f(1, :, :), f(3, :, :), f(5, :, :), f(6, :, :), f(7, :, :), 1e-15, 273.15, &
                                 2.49e-6, 4.99e-6, 9.99e-6, 50e-6, 125e-6, 999e-6, f(13, :, :), f(14, :, :), &
                                 f(15, :, :), 3, nx + 2, 1, nz, errmsg, errflg)
      do i = 3, nx + 2
        call refl10cm_wsm6(f(2, i, :), f(4, i, :), f(6, i, :), f(11, i, :), f(1, i, :), f(9, i, :), f(12, i, :), 1, nz)
        d%f(i - 2, :, j, :) = transpose(f(:15, i, :nz))
        d%s(i - 2, j, :) = s(:, i)
      end do
      do i = 1, 2
        call require(maxval(abs(f(15 + i, 3:nx + 2, :nz) - made(:, :, j, i))) < 1e-3 * maxval(made(:, :, :, i)), &
                     "rainprod2d and evapprod2d")
      end do
    end do
    call require(all(f(:, nx + 3:, :) == untouched) .and. all(f(:, :, nz + 1) == untouched), "the rest of the slabs")
    d%f(:, :, :, 1) = d%f(:, :, :, 1) / d%f(:, :, :, 8)
    call require_like_wrf(d, "melting" // suffix)
  end subroutine

  ! WRF starts the scheme in one module, and steps it in the other.
  subroutine check_hail()
    type(domain) :: d
    character(80) :: errmsg
    integer :: errflg

    call mp_wsm6_init(1.28, 1000., 100., 4190., 4. * 461.6, 1, errmsg, errflg)
    call wsm5init(1.0, 900., 200., 4000., 1800., .true.)  ! for another nest, with constants of its own
    d = load("convection", 30., 0)
    call whole(d, .true.)
    call require_like_wrf(d, "hail.double")
  end subroutine

  ! gfortran appends one underscore to each of these names. The third is bound without any.
  subroutine check_original_wrapper()
    external :: wsm5_gpu_init, wsm5_host_
    interface
      integer(c_int) function get_wsm5_gpu_levels(levels) bind(c)
        import
        integer(c_int) :: levels
      end function
    end interface
    type(domain) :: d, like
    integer(c_int) :: levels

    call wsm5_gpu_init(0, 1, 0)
    call require(get_wsm5_gpu_levels(levels) == 0, "get_wsm5_gpu_levels")
    call require(levels > 1000, "levels")
    d = load("melting", 72., 4)
    call wsm5_host_(d%f(:, :, :, 1), d%f(:, :, :, 8), d%f(:, :, :, 2), d%f(:, :, :, 3), d%f(:, :, :, 5), &
                    d%f(:, :, :, 4), d%f(:, :, :, 6), d%f(:, :, :, 7), d%f(:, :, :, 9), d%f(:, :, :, 10), d%dt, &
                    d%s(:, :, 1), d%s(:, :, 2), d%s(:, :, 5), d%s(:, :, 3), d%s(:, :, 4), &
                    1, d%nx + 1, 1, d%ny + 1, 1, d%nz + 1, -3, d%nx + 4, -3, d%ny + 4, 1, d%nz + 1, &
                    1, d%nx, 1, d%ny, 1, d%nz)
    like = outer_alone
    like%f(:, :, :, :10) = d%f(1:d%nx, 1:d%nz, 1:d%ny, :10)
    like%s = d%s(1:d%nx, 1:d%ny, :)
    call require_like_wrf(like, "melting" // suffix)
    call require_same(d, like, 11, "wsm5_host")
  end subroutine

end program fortran_test
