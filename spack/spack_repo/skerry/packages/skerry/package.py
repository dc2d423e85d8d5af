import os

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.python import PythonExtension

from spack.package import *

# This repository lies inside the checkout that it builds.
CHECKOUT = os.path.abspath(os.path.join(os.path.dirname(__file__), *[os.pardir] * 5))


class Skerry(CMakePackage, CudaPackage, PythonExtension):
    """Science kernels for NVIDIA GPUs and CPUs from one source, on Kokkos: radio-astronomy
    gridding, WRF's WSM5 microphysics, snow, runoff, data assimilation and adaptive meshes."""

    homepage = f"file://{CHECKOUT}/README.md"
    git = f"file://{CHECKOUT}"

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("openmp", default=True, description="Build the OpenMP backend")
    variant("mpi", default=True, description="Share work among MPI ranks")
    variant("fortran", default=False, description="Build and test the Fortran module of WSM5")
    variant("python", default=False, description="Build the Python package")
    variant("shared", default=True, description="Build shared libraries")

    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type="build")

    depends_on("kokkos@3.7:+serial")
    depends_on("kokkos+openmp", when="+openmp")
    depends_on("kokkos~openmp", when="~openmp")
    depends_on("kokkos+shared", when="+shared")
    depends_on("kokkos+pic", when="~shared")
    depends_on("kokkos~cuda", when="~cuda")
    depends_on("kokkos-kernels")
    conflicts("+cuda", when="cuda_arch=none", msg="name the GPU, for example cuda_arch=90")
    for arch in CudaPackage.cuda_arch_values:
        gpu = f"+cuda cuda_arch={arch}"
        depends_on(f"kokkos{gpu}", when=gpu)
        depends_on(f"kokkos-kernels{gpu}", when=gpu)
    requires("^kokkos+wrapper", when="+cuda %gcc")
    requires("^kokkos+cuda_lambda", when="+cuda ^kokkos@:4")

    depends_on("cairo+ft+fc")
    depends_on("cfitsio")
    depends_on("cli11@2.1:")
    depends_on("date@3:+tz+shared tzdb=system")
    depends_on("eigen@3.4:")
    depends_on("erfa")
    depends_on("fmt@9:")
    depends_on("gdal@3.6:+netcdf")
    depends_on("icu4c")
    depends_on("libpng")
    depends_on("netcdf-c")
    depends_on("netcdf-c~mpi", when="~mpi")
    depends_on("nlohmann-json")
    depends_on("tomlplusplus@3:")
    depends_on("wcslib")
    depends_on("zlib-api")
    depends_on("mpi", when="+mpi")
    depends_on("catch2@2.13:", type="test")

    extends("python", when="+python")
    depends_on("python@3.10:", type=("build", "link", "run"), when="+python")
    depends_on("py-nanobind@2.2:", type="build", when="+python")
    depends_on("py-numpy@1.24:", type=("build", "run"), when="+python")
    depends_on("py-astropy@5.2:", type="run", when="+python")

    sanity_check_is_file = ["bin/skerry", "include/skerry/core/runtime.hpp"]
    test_requires_compiler = True
    import_modules = ["skerry"]

    def kokkos_args(self):
        args = [self.define("Kokkos_ROOT", self.spec["kokkos"].prefix)]
        if self.spec.satisfies("+cuda"):
            args.append(self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx))
        return args

    def cmake_args(self):
        args = [
            *self.kokkos_args(),
            self.define("KokkosKernels_ROOT", self.spec["kokkos-kernels"].prefix),
            self.define_from_variant("Kokkos_ENABLE_CUDA", "cuda"),
            self.define_from_variant("Kokkos_ENABLE_OPENMP", "openmp"),
            self.define_from_variant("SKERRY_ENABLE_MPI", "mpi"),
            self.define_from_variant("SKERRY_ENABLE_FORTRAN", "fortran"),
            self.define_from_variant("SKERRY_ENABLE_PYTHON", "python"),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define("SKERRY_BUILD_TESTS", bool(self.run_tests)),
            self.define("SKERRY_BUILD_PERF", False),
            self.define("SKERRY_BUILD_EXAMPLES", False),
            self.define("SKERRY_DOWNLOAD", False),
            self.define("SKERRY_CPU_ARCH", ""),  # Spack's compiler wrapper sets the target
        ]
        if self.spec.satisfies("+python"):
            # Spack's PYTHONPATH has the layout of a venv, which Debian's own Python does not.
            args.append(self.define("SKERRY_PYTHON_INSTALL_DIR", self["python-venv"].platlib))
        return args

    @run_after("install")
    def cache_examples(self):
        cache_extra_test_sources(self, ["examples"])

    def test_command(self):
        """run the installed command on a generated example"""
        Executable(self.prefix.bin.skerry)("demo", "wsm5", "--output-dir", "demo")

    def test_examples(self):
        """build and run the examples against the installed package"""
        source = join_path(self.test_suite.current_test_cache_dir, "examples")
        tools = self.spec["cmake"].prefix.bin
        cmake = Executable(tools.cmake)
        cmake("-S", source, "-B", "examples", f"-Dskerry_ROOT={self.prefix}", *self.kokkos_args())
        cmake("--build", "examples")
        Executable(tools.ctest)("--test-dir", "examples", "--output-on-failure", "--no-tests=error")

    def test_imports(self):
        """import the Python package"""
        if self.spec.satisfies("~python"):
            raise SkipTest("needs +python")
        super().test_imports()

    def test_python(self):
        """find the neighbours of two cells from Python"""
        if self.spec.satisfies("~python"):
            raise SkipTest("needs +python")
        call = "skerry.mesh.neighbors([0, 1], [0, 0], [0, 0], nx=2, ny=1)"
        self.spec["python"].command("-c", f"import skerry; assert {call}.right[0] == 1")
