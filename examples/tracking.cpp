// Labels edges with an interaction network: which pairs of hits in a detector did one particle
// make? The trained model then runs on new events without allocating.

#include <cmath>
#include <graphonet/graphonet.hpp>
#include <numeric>
#include <support/program.hpp>
#include <support/stopwatch.hpp>
#include <vector>

namespace graphonet::examples::tracking {

constexpr Index planes = 6;
constexpr Index most_tracks = 40;

/// Straight tracks cross parallel planes, and leave a hit on each. An edge joins each two nearby
/// hits on successive planes, and has the label 1 if one track made both. An edge alone hardly
/// tells that: it takes the edges before and after, which must have the same slope.
Batch<float> event(Index tracks, Key key) {
  constexpr float reach = 1;
  Random random(key);
  Matrix<float> hits(tracks * planes, 2);  // The plane, and the place on it.
  for (Index track = 0; track < tracks; ++track) {
    const double start = random.uniform(0, static_cast<double>(tracks) / 2);
    const double slope = random.uniform(-0.9, 0.9);
    for (Index plane = 0; plane < planes; ++plane) {
      const auto depth = static_cast<double>(plane);
      hits.row(track * planes + plane) << static_cast<float>(depth / planes),
          static_cast<float>(start + slope * depth + 0.002 * random.normal());
    }
  }
  std::vector<Edge> edges;
  for (Index from = 0; from < hits.rows(); ++from) {
    for (Index to = from % planes + 1; to % planes > 0 && to < hits.rows(); to += planes) {
      if (std::abs(hits(to, 1) - hits(from, 1)) < reach) {
        edges.insert(edges.end(), {{from, to}, {to, from}});
      }
    }
  }
  Matrix<float> steps(std::ssize(edges), 2);  // The direction, and the slope.
  Matrix<float> labels(std::ssize(edges), 1);
  for (Index k = 0; k < labels.rows(); ++k) {
    const auto [from, to, weight] = edges[k];
    const auto direction = static_cast<float>(to % planes - from % planes);
    steps.row(k) << direction, 4 * direction * (hits(to, 1) - hits(from, 1));
    labels(k) = from / planes == to / planes ? 1 : 0;
  }
  return {.graph = from_edges(hits.rows(), edges),
          .input = hits.col(0),
          .target = labels,
          .edge_features = steps};
}

Model<float> interaction_network(Index width) {
  Model<float> model(1, 2);
  model.add(Linear{.width = width}).add(OnEdges(Mlp{width, width}));
  for (int block = 0; block < 3; ++block) {
    model.add(EdgeNodeBlock(Mlp{width, width}, Mlp{width, width}, {Aggregation::max}));
  }
  return model.add([width](auto& builder, auto x) {
    return builder.apply(Mlp{width, 1},
                         concat(at_source(x), at_target(x), builder.edge_features()));
  });
}

void run(const Program& program, Index epochs) {
  const Key key{program.seed()};
  const Model<float> model = interaction_network(32);
  Vector<float> parameters = model.initialize(key.child(0));
  train(model, parameters, event, GeometricGrowth{.start = 10, .limit = most_tracks},
        BinaryCrossEntropy{}, Adam{.learning_rate = 0.005},
        {.epochs = epochs,
         .steps_per_epoch = 50,
         .key = key.child(1),
         .learning_rate_factor = CosineDecay{},
         .fresh_batches = true});

  Workspace workspace(model);
  workspace.reserve(
      {.nodes = most_tracks * planes, .entries = 2 * most_tracks * most_tracks * planes});
  constexpr int events = 100;
  double area = 0;
  double seconds = 0;
  for (int number = 0; number < events; ++number) {
    const Batch<float> test = event(most_tracks, key.child(2).child(number));
    const Stopwatch watch;
    workspace.bind_batch(test);  // Neither of these two lines allocates.
    const ConstView<float> logits = workspace.predict(parameters, test.input);
    seconds += watch.seconds() / events;
    std::vector<Index> edges(logits.rows());
    std::iota(edges.begin(), edges.end(), Index{0});
    area += roc_auc(logits, test.target, edges) / events;
  }
  program.say("ROC AUC {:.3f} on the edges of {} new events, in {:.2f} ms each.", area, events,
              1000 * seconds);
  program.results()["roc_auc"] = area;
  program.results()["seconds"] = seconds;
}

}  // namespace graphonet::examples::tracking

int main(int argc, char** argv) {
  using namespace graphonet::examples;
  Program program("tracking", "Labels the edges between a detector's hits by their particles.");
  program.with_seed().with_threads().with_json();
  graphonet::Index epochs = 60;
  program.option("--epochs", epochs, "Each is 50 steps, on a new event each").between(1, 100'000);
  return program.run(argc, argv, [&] { tracking::run(program, epochs); });
}
