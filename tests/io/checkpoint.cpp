#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <graphonet/graphonet.hpp>
#include <graphonet/io/checkpoint.hpp>
#include <graphonet/train/train.hpp>
#include <io/every_layer.hpp>
#include <support/catch.hpp>
#include <support/data.hpp>
#include <support/files.hpp>
#include <support/matrices.hpp>

namespace graphonet::test::checkpoint_tests {

Model<float> small_model(double rate = 0.25, SelfLoops loops = SelfLoops::added) {
  return Model(2)
      .add(GraphFilter{.width = 3, .taps = 2, .convention = {.loops = loops}})
      .add(Dropout{rate})
      .add(Linear{.width = 1});
}

TrainOptions<float> plan(Index epochs) {
  return {.epochs = epochs, .key = Key{7}, .validate = [](const Vector<float>& parameters) {
            return std::abs(parameters[0] * 100 - std::round(parameters[0] * 100));
          }};
}

/// Trains on growing graphs, and returns the state at the end.
TrainState<float> run(TrainOptions<float> options, double learning_rate = 0.01) {
  const auto source = [](Index nodes, Key key) {
    return Batch<float>{awkward_graph<float>(nodes, 3 * nodes, key.seed),
                        random_matrix<float>(nodes, 2, key.child(1).seed),
                        random_matrix<float>(nodes, 1, key.child(2).seed)};
  };
  TrainState<float> last = options.resume.value_or(TrainState<float>{});
  options.on_epoch = [&last, save = options.on_epoch](const TrainState<float>& state) {
    last = state;
    if (save) {
      save(state);
    }
  };
  const Model model = small_model();
  Vector<float> parameters = model.initialize(Key{1});
  train(model, parameters, source, LinearGrowth{.start = 4, .limit = 20}, MeanSquaredError{},
        Adam{.learning_rate = learning_rate}, options);
  return last;
}

TrainState<float> run_half(const std::filesystem::path& path) {
  TrainOptions<float> options = with_checkpoint(path, small_model(), plan(10));
  options.should_stop = [](const TrainState<float>& state) { return state.history.size() == 5; };
  return run(options);
}

void check_same(const TrainState<float>& actual, const TrainState<float>& expected) {
  CHECK(actual.parameters == expected.parameters);
  CHECK(actual.optimizer.moments == expected.optimizer.moments);
  CHECK(actual.optimizer.steps == expected.optimizer.steps);
  CHECK(actual.best_epoch == expected.best_epoch);
  CHECK(actual.best_parameters == expected.best_parameters);
  const auto same = [](const EpochRecord& a, const EpochRecord& b) {
    return a.nodes == b.nodes && a.steps == b.steps && a.loss == b.loss &&
           a.validation == b.validation;
  };
  CHECK(std::ranges::equal(actual.history, expected.history, same));
}

TEST_CASE("5 steps, save, load and 5 steps give the bits of 10 steps") {
  const Folder folder;
  const TrainState half = run_half(folder / "run");
  const TrainOptions options =
      with_checkpoint(folder / "run", small_model(), plan(10), {.every = 4});
  check_same(options.resume.value(), half);
  CHECK(options.resume.value().history.back().seconds == half.history.back().seconds);
  check_same(run(options), run(plan(10)));
  check_same(load_checkpoint(folder / "run", small_model()), run(plan(10)));
}

TEST_CASE("A run on fresh batches resumes with its average, and only with the same options") {
  const Folder folder;
  TrainOptions<float> whole = plan(10);
  whole.steps_per_epoch = 3;
  whole.fresh_batches = whole.average_parameters = true;
  whole.nodes_between_validations = 50;
  TrainOptions<float> half = with_checkpoint(folder / "run", small_model(), whole);
  half.should_stop = [](const TrainState<float>& state) { return state.history.size() == 5; };
  run(half);
  const TrainState resumed = run(with_checkpoint(folder / "run", small_model(), whole));
  check_same(resumed, run(whole));
  CHECK(resumed.average == run(whole).average);
  whole.average_parameters = false;
  CHECK_THROWS_WITH(run(with_checkpoint(folder / "run", small_model(), whole)),
                    says("average_parameters"));
}

TEST_CASE("Training that is killed at random moments resumes to the same bits") {
  constexpr Index epochs = 60;
  const Folder folder;
  Random random(Key{1});
  int kills = 0;
  for (int status = -1; status != 0 && kills < 40; kills += WIFSIGNALED(status) ? 1 : 0) {
    const TrainOptions options = with_checkpoint(folder / "run", small_model(), plan(epochs));
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      // OpenMP's threads do not survive a fork.
      const ThreadScope alone(1);
      run(options);
      ::_exit(0);
    }
    // An epoch is far shorter than its save, so most of these land inside one.
    ::usleep(random.below(400 * kills + 1));
    ::kill(child, SIGKILL);
    ::waitpid(child, &status, 0);
  }
  CHECK(kills > 0);
  check_same(run(with_checkpoint(folder / "run", small_model(), plan(epochs))), run(plan(epochs)));
}

TEST_CASE("A checkpoint that is cut short or altered at any byte is refused") {
  const Folder folder;
  run_half(folder / "run");
  const std::string bytes = contents(folder / "run");
  const Model model = small_model();
  const auto is_refused = [&](std::string_view damaged) {
    try {
      detail::parse_checkpoint(damaged, model, {});
      return false;
    } catch (const Error&) {
      return true;
    }
  };
  Index refused = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string altered = bytes;
    altered[at] = static_cast<char>(altered[at] ^ (1 << at % 8));
    refused += is_refused(altered) && is_refused(bytes.substr(0, at)) ? 1 : 0;
  }
  CHECK(refused == std::ssize(bytes));
  CHECK_FALSE(is_refused(bytes));
  CHECK_THROWS_WITH(with_checkpoint(folder.write("empty", ""), model), says("not safetensors"));
}

TEST_CASE("A save that runs out of room leaves the last checkpoint, and nothing else") {
  const Folder folder;
  run_half(folder / "run");
  const std::string before = contents(folder / "run");
  rlimit unlimited{};
  ::getrlimit(RLIMIT_FSIZE, &unlimited);
  const rlimit little{before.size() / 2, unlimited.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &little);
  std::string message;
  try {
    run_half(folder / "run");
  } catch (const Error& error) {
    message = error.what();
  }
  ::setrlimit(RLIMIT_FSIZE, &unlimited);
  std::signal(SIGXFSZ, handler);
  CHECK_THAT(message, says("run: cannot write it"));
  CHECK(contents(folder / "run") == before);
  CHECK(std::distance(std::filesystem::directory_iterator(folder / ""), {}) == 1);
  CHECK_THROWS_WITH(with_checkpoint(folder / "no/run", small_model()), says("cannot write it"));
}

TEST_CASE("A read-only folder is refused on resuming, unless no epoch is left to save") {
  const OrdinaryUser user;
  if (::geteuid() == 0) {
    WARN("there is no user but root");
    return;
  }
  using std::filesystem::perms;
  const Folder folder;
  run_half(folder / "half");
  run(with_checkpoint(folder / "whole", small_model(), plan(10)));
  std::filesystem::permissions(folder / ".", perms::owner_read | perms::owner_exec);
  CHECK_THROWS_WITH(with_checkpoint(folder / "half", small_model(), plan(10)),
                    says("cannot write it"));
  CHECK_NOTHROW(with_checkpoint(folder / "whole", small_model(), plan(10)));
  std::filesystem::permissions(folder / ".", perms::owner_all);
}

TEST_CASE("Resuming with different settings is refused by name") {
  const Folder folder;
  const auto path = folder / "run";
  const TrainState half = run_half(path);
  CHECK_THROWS_WITH(with_checkpoint(path, small_model(0.5)),
                    says("model.layer1.rate was 0.25 and is now 0.5"));
  CHECK_THROWS_WITH(with_checkpoint(path, small_model(0.25, SelfLoops::removed)),
                    says("model.layer0.convention.loops was added and is now removed"));
  CHECK_THROWS_WITH(with_checkpoint(path, small_model().add(Tanh{})),
                    says("model.layer3 was not set and is now Tanh"));
  CHECK_THROWS_WITH(load_checkpoint(path, Model<double>(2)), says("was F32 and is now F64"));
  CHECK_THROWS_WITH(with_checkpoint(path, small_model(), {}, {.settings = {{"data", "b.npz"}}}),
                    says("data was not set and is now b.npz"));
  CHECK_THROWS_WITH(run(with_checkpoint(path, small_model(), plan(10)), 0.02),
                    says("optimizer.learning_rate was 0.01 and is now 0.02"));
  check_same(load_checkpoint(path, small_model()), half);
}

TEST_CASE("A checkpoint holds a user's layer, and a state with no epochs") {
  const Folder folder;
  const Model model = Model(2).add(Gain{});
  save_checkpoint(folder / "run", model, {.parameters = Vector<float>::Ones(1)}, {{"data", "a"}});
  check_same(load_checkpoint(folder / "run", model, {{"data", "a"}}),
             {.parameters = Vector<float>::Ones(1)});
  CHECK_THROWS_WITH(load_checkpoint(folder / "run", Model(2).add(Relu{}), {{"data", "a"}}),
                    says("model.layer0 was Gain and is now Relu"));
}

TEST_CASE("A checkpoint of format version 1 opens, and its run goes on") {
  TrainOptions options = plan(10);
  options.resume =
      load_checkpoint(fixture("io/models/version1.checkpoint.safetensors"), small_model());
  CHECK(options.resume.value().history.size() == 5);
  // Another compiler or processor rounds differently from the one that wrote the file.
  CHECK(distance(run(options).parameters, run(plan(10)).parameters) < rounding<float>);
}

TEST_CASE("a checkpoint knows a graph that stores no edges from another of its size") {
  const Model<float> model = Model<float>(1).add(GraphFilter{.width = 1});
  const Matrix<float> x = Random(Key{1}).normal_matrix(100, 1);
  const auto run = [&](const AnyShift<float>& graph, std::optional<TrainState<float>> resume = {}) {
    TrainState<float> last;
    Vector<float> parameters = model.initialize({});
    train(model, parameters, Batch<float>{graph, x, x}, MeanSquaredError{}, Adam{},
          {.epochs = resume ? 2 : 1,
           .on_epoch = [&](const auto& state) { last = state; },
           .resume = resume});
    return last;
  };
  const auto drawn = [](std::uint64_t seed) {
    return sample(ExponentialGraphon{}, 100, Key{seed}, {.storage = EdgeStorage::bits});
  };
  TrainState<float> saved = run(drawn(1));
  CHECK(run(drawn(1), saved).history.size() == 2);
  CHECK_THROWS_WITH(run(drawn(2), saved), says("source.fingerprint"));
  saved.settings.erase("source.fingerprint");  // As release 1.1 saved it.
  CHECK(run(drawn(1), saved).history.size() == 2);

  Matrix<float> dense = Matrix<float>::Identity(100, 100);
  saved = run(dense);
  dense(3, 5) = 1;
  CHECK_THROWS_WITH(run(dense, saved), says("source.fingerprint"));
}

}  // namespace graphonet::test::checkpoint_tests
