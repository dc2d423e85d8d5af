spack:
  specs:
    - skerry@main +cuda cuda_arch=90 +openmp +mpi +fortran +python
  view: true
  concretizer:
    unify: true
  repos:
    skerry: $env/../../spack_repo/skerry
  develop:
    skerry:
      path: ../../..
      spec: skerry@main
