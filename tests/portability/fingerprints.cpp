// Prints a hash of each of several sampled graphs. Every platform must print the same.

#include <cstdint>
#include <graphonet/graph/build.hpp>
#include <graphonet/graphon/block_graphon.hpp>
#include <graphonet/graphon/families.hpp>
#include <graphonet/graphon/sample.hpp>
#include <iostream>

namespace {

using namespace graphonet;

void print(const char* name, const SampledGraph<float>& graph) {
  std::uint64_t hash = 0;
  for (const Edge& edge : to_edges(graph.adjacency())) {
    hash = Key{hash}.child(edge.source * graph.size() + edge.target).seed;
  }
  std::cout << name << ": " << graph.entries() << " entries, hash " << hash << '\n';
}

}  // namespace

int main() {
  const auto w = [](double u, double v) { return 0.8 * std::exp(-2 * std::abs(u - v)); };
  const Matrix<double> blocks{{4e-4, 1e-4}, {1e-4, 4e-4}};
  print("dense", sample(w, 1500, Key{1}));
  print("grid", sample(w, 500, Key{2}, {.latents = LatentRule::grid}));
  print("matrix-free", sample(w, 500, Key{3}, {.storage = EdgeStorage::matrix_free}));
  print("sparse", sample(w, 30'000, Key{4}, {.sparsity = 1e-3}));
  print("blocks", sample(BlockGraphon(blocks), 50'000, Key{5}));
  print("product", sample(ProductGraphon{}, 1000, Key{6}));
}
