# Settings for Open MPI in tests: loopback and shared memory only, more ranks than cores, and root.

export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_plm=isolated OMPI_MCA_ess_singleton_isolated=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
# A container may forbid one process to read another's memory.
export OMPI_MCA_btl_vader_single_copy_mechanism=none
# Open MPI leaks from plug-ins that it has unloaded by then, so no suppression can name them.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
# A hang becomes a failure.
export MPIEXEC_TIMEOUT=300
