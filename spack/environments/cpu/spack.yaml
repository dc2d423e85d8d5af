spack:
  specs:
    - skerry@main ~cuda +openmp +mpi +fortran +python
  view: true
  concretizer:
    unify: true
  repos:
    skerry: $env/../../spack_repo/skerry
  develop:
    skerry:
      path: ../../..
      spec: skerry@main
