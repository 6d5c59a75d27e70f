/* mpirun -n 4 ranks: each rank works on its part of a vector, and Berth gives the ranks of a node a GPU each. */
#include <berth/berth.h>
#include <mpi.h>
#include <stdio.h>

enum { n = 1 << 16 };
static float x[n], y[n];

int main(int argc, char **argv) {
  int rank = 0, size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; i < n; ++i) x[i] = (float)rank, y[i] = 1;

  /* Nothing here names a device. Berth reads the launcher's variables. */
  berth_runtime *runtime = nullptr;
  berth_kernel *saxpy = nullptr;
  berth_outcome outcome = BERTH_OUTCOME_INIT;
  const berth_arg args[] = {berth_i64(n), berth_f32(2), berth_array(x, n, BERTH_F32), berth_array(y, n, BERTH_F32)};
  if (berth_open(nullptr, &runtime) != BERTH_OK || berth_find_kernel(runtime, "saxpy", &saxpy) != BERTH_OK ||
      berth_run(saxpy, args, 4, &outcome) != BERTH_OK) {
    fprintf(stderr, "rank %d: %s\n", rank, berth_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  printf("rank %d ran on %s\n", rank, outcome.device);
  berth_close(runtime);

  /* The odd numbers 1 + 2 * rank add up to the square of their count. */
  double part = 0, total = 0;
  for (int i = 0; i < n; ++i) part += y[i];
  MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const int is_right = total == (double)n * size * size;
  if (rank == 0) printf("the total is %s\n", is_right ? "right" : "wrong");
  MPI_Finalize();
  return is_right ? 0 : 1;
}
