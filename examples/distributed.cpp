// `fit` across MPI ranks or, without a graph, a task on one that is sampled from a graphon.

#include <cmath>
#include <distributed/denoising.hpp>
#include <fit/report.hpp>
#include <fit/training_flags.hpp>
#include <graphonet/mpi/fit.hpp>
#include <support/memory.hpp>

namespace graphonet::examples {
namespace {

void fit_graph(const mpi::Communicator& ranks, Program& program, const FitFlags& flags,
               const fit_program::TrainingFlags& training) {
  const MemoryWatch memory;
  FitOptions options = training.added_to(flags.options());
  options.baseline = false;
  fit_program::FitWatch watch(program, options);
  const std::optional<FitResult> result = mpi::fit(ranks, flags.graph(), flags.reading(), options);
  watch.clear();
  if (result) {
    training.write(program, *result);
  }
  const double own = memory.peak();
  const Index peak = ranks.maximum(std::isnan(own) ? -1 : std::llround(own));
  const Index sent = ranks.maximum(ranks.bytes_sent());
  if (!result) {
    return;
  }
  fit_program::report(program, *result, options);
  const Results results = program.results();
  results["ranks"] = ranks.size();
  results["partitioned"] = result->setup.is_partitioned;
  results["steps"] = result->runs[0].training.steps;
  results["bytes_sent"] = sent;
  results["peak_megabytes"] = peak < 0 ? NAN : static_cast<double>(peak);
  program.say("Each of {} rank(s) held {}. The fullest took {} MB, and the busiest sent {} bytes.",
              ranks.size(), result->setup.is_partitioned ? "its part of the graph" : "all the data",
              peak < 0 ? "unknown" : std::to_string(peak), sent);
}

void offer_denoising(Program& program, denoising::Flags& flags) {
  for (Argument argument :
       {program
            .option("--mode", flags.mode,
                    "Without --graph, what the ranks share out: the signals or the nodes")
            .choices({"data", "graph"}),
        program.option("--start", flags.start, "Without --graph, grow from this size to --nodes")
            .at_least(1),
        program.option("--steps", flags.steps, "Without --graph, the steps to take").at_least(1),
        program.option("--batch", flags.batch, "Without --graph, the signals in a step")
            .between(1, 1 << 20),
        program.option("--sparsity", flags.sparsity, "Without --graph, scales every edge's chance")
            .between(1e-9, 1)}) {
    argument.excludes("--graph");
  }
}

void denoise(const mpi::Communicator& ranks, Program& program, denoising::Flags own,
             const FitFlags& flags, const fit_program::TrainingFlags& training) {
  for (const char* flag :
       {"--training", "--epochs", "--patience", "--size", "--runs", "--save", "--output", "--top",
        "--link-score", "--node-rows", "--learning-rate", "--weight-decay", "--out"}) {
    require(!program.given(flag), "{} needs --graph", flag);
  }
  own.nodes = flags.reading().nodes.value_or(own.nodes);
  require(own.nodes > 0, "--nodes must be at least 1");
  own.checkpoint = training.added_to({}).checkpoint;
  denoising::run(ranks, own, program);
}

int run_program(int argc, char** argv) {
  const mpi::Communicator ranks(MPI_COMM_WORLD);
  Program program(
      "distributed",
      "Does what fit does, across processes; start it with mpirun. Without --graph, it "
      "removes noise from signals on a sampled graph of --nodes nodes, by default 4000.");
  program.with_seed().with_threads().with_out().with_json();
  if (ranks.rank() > 0) {
    program.mute();
  }
  FitFlags flags(program, "Your graph or collection of graphs, in any format",
                 choice_names(TaskKind{}));
  fit_program::TrainingFlags training(program, false);
  denoising::Flags sampled;
  offer_denoising(program, sampled);

  // Only rank 0 tries the paths that it will write to, so the others must hear whether it starts.
  bool has_started = false;
  const int status = program.run(argc, argv, [&] {
    has_started = true;
    require(ranks.maximum(0) == 0, "another rank has refused its arguments");
    ranks.together([&] {
      program.given("--graph") ? fit_graph(ranks, program, flags, training)
                               : denoise(ranks, program, sampled, flags, training);
    });
  });
  if (!has_started) {
    ranks.maximum(1);
  }
  return status;
}

}  // namespace
}  // namespace graphonet::examples

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = graphonet::examples::run_program(argc, argv);
  MPI_Finalize();
  return status;
}
