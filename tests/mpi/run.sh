# run.sh RANKS PROGRAM [ARGUMENTS]
source "$(dirname "$0")/../support/mpi.sh"
exec mpirun -np "$@"
