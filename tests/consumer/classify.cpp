// classify GRAPH [FEATURES LABELS]: reads a graph, learns its classes from every other node, and
// tries the saved model on the rest.

#include <graphonet/graphonet.hpp>
#include <graphonet/io.hpp>
#include <iostream>

int main(int argc, char** argv) {
  using namespace graphonet;
  if (argc != 2 && argc != 4) {
    std::cerr << "usage: classify GRAPH [FEATURES LABELS]\n";
    return 2;
  }
  const Dataset data = read_dataset(argv[1], {.features = argc == 4 ? argv[2] : "",
                                              .labels = argc == 4 ? argv[3] : "",
                                              .edges = {.undirected = true}});
  const Index n = data.graph.size();
  Matrix<float> labels(n, 1);
  Vector<float> mask(n);
  std::vector<Index> held_out;
  for (Index node = 0; node < n; ++node) {
    labels(node, 0) = static_cast<float>(data.labels.classes[node]);
    mask[node] = node % 2 == 0 ? 1 : 0;
    if (node % 2 != 0) {
      held_out.push_back(node);
    }
  }

  Model model(data.features.cols());
  model.add(Gcn{.width = 16}).add(Relu{}).add(Dropout{0.2});
  model.add(Gcn{.width = std::ssize(data.labels.class_names)});
  auto parameters = model.initialize(Key{1});
  train(model, parameters, Batch<float>{data.graph, data.features, labels, mask}, CrossEntropy{},
        Adam{.learning_rate = 0.02}, {.epochs = 100});
  save_model("model.safetensors", model, parameters);

  const LoadedModel loaded = load_model("model.safetensors");
  const Matrix<float> logits = predict(loaded.model, loaded.parameters, data.graph, data.features);
  const double score = accuracy(logits, labels, held_out);
  std::cout << "accuracy " << score << '\n';
  return score > 0.7 ? 0 : 1;
}
