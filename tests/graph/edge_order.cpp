#include <algorithm>
#include <graphonet/graph/batch_graphs.hpp>
#include <graphonet/graph/components.hpp>
#include <graphonet/graph/edit.hpp>
#include <graphonet/graph/unroll.hpp>
#include <map>
#include <support/catch.hpp>
#include <support/matrices.hpp>
#include <thread>
#include <tuple>

namespace graphonet::test::edge_order_tests {

struct Link {
  Index source = 0;
  Index target = 0;
  double weight = 1;
  Index listed = -1;
  bool as_listed = false;
};

/// A graph as two plain lists, on which each edit is done by searching.
struct Reference {
  Index nodes = 0;
  std::vector<Edge> listed{};
  std::vector<Link> links{};

  /// Equal links keep their order. libstdc++ 12's stable_sort draws a warning from clang 19.
  void sort() {
    std::multimap<std::pair<Index, Index>, Link> sorted;
    for (const Link& link : links) {
      sorted.emplace(std::pair(link.target, link.source), link);
    }
    std::ranges::transform(sorted, links.begin(), [](const auto& entry) { return entry.second; });
  }

  bool has(Index source, Index target) const {
    return std::ranges::any_of(
        links, [&](const Link& l) { return l.source == source && l.target == target; });
  }

  void add_reverses() {
    const Reference old = *this;
    for (const Link& l : old.links) {
      if (!old.has(l.target, l.source)) {
        links.push_back({l.target, l.source, l.weight, l.listed, l.listed >= 0 && !l.as_listed});
      }
    }
  }

  void remove_loops() {
    std::erase_if(links, [](const Link& l) { return l.source == l.target; });
  }

  void add_loops() {
    std::vector<Link> loops;
    loops.reserve(nodes);
    for (Index node = 0; node < nodes; ++node) {
      loops.push_back({node, node});
    }
    for (const Link& l : links) {
      if (l.source == l.target) {
        loops[l.source] = l;
      }
    }
    remove_loops();
    links.insert(links.end(), loops.begin(), loops.end());
  }

  void keep_heaviest(Index k) {
    std::vector<Link> kept;
    for (const Link& l : links) {
      const auto beats = [&](const Link& o) {
        return o.target == l.target && (o.weight > l.weight || (o.weight == l.weight && &o < &l));
      };
      if (std::ranges::count_if(links, beats) < k) {
        kept.push_back(l);
      }
    }
    links = kept;
  }

  /// Returns the old numbers of the listed edges that stay.
  std::vector<Index> restrict_to(const std::vector<Index>& some) {
    const auto place = [](const std::vector<Index>& list, Index value) -> Index {
      const auto found = std::ranges::find(list, value);
      return found == list.end() ? -1 : found - list.begin();
    };
    Reference part{.nodes = std::ssize(some)};
    std::vector<Index> kept;
    for (Index k = 0; k < std::ssize(listed); ++k) {
      const Edge edge{place(some, listed[k].source), place(some, listed[k].target)};
      if (edge.source >= 0 && edge.target >= 0) {
        kept.push_back(k);
        part.listed.push_back(edge);
      }
    }
    for (const Link& l : links) {
      const Link link{place(some, l.source), place(some, l.target), l.weight, place(kept, l.listed),
                      l.as_listed};
      if (link.source >= 0 && link.target >= 0) {
        part.links.push_back(link);
      }
    }
    *this = part;
    return kept;
  }

  void append(const Reference& other) {
    for (const Link& l : other.links) {
      links.push_back({nodes + l.source, nodes + l.target, l.weight,
                       l.listed < 0 ? -1 : std::ssize(listed) + l.listed, l.as_listed});
    }
    for (const Edge& edge : other.listed) {
      listed.push_back({nodes + edge.source, nodes + edge.target});
    }
    nodes += other.nodes;
  }
};

Reference reference_of(Index nodes, const std::vector<Edge>& edges) {
  Reference reference{.nodes = nodes, .listed = edges};
  for (const auto& [source, target, weight] : edges) {
    reference.links.push_back({source, target, weight, std::ssize(reference.links), true});
  }
  reference.sort();
  return reference;
}

bool same(const std::vector<Edge>& a, const std::vector<Edge>& b) {
  return std::ranges::equal(a, b, [](const Edge& x, const Edge& y) {
    return x.source == y.source && x.target == y.target && x.weight == y.weight;
  });
}

bool agrees(const Graph<double>& graph, const Reference& reference) {
  const detail::EdgeOrigins origins = detail::usable_origins(detail::rows(graph));
  if (graph.size() != reference.nodes || graph.entries() != std::ssize(reference.links) ||
      graph.edge_count() != std::ssize(reference.listed)) {
    return false;
  }
  std::vector<Edge> listed = reference.listed;
  for (Edge& edge : listed) {
    edge.weight = 0;
  }
  std::vector<Edge> entries;
  for (const Link& l : reference.links) {
    const Index entry = std::ssize(entries);
    if (origins.listed(entry) != l.listed || origins.is_as_listed(entry) != l.as_listed) {
      return false;
    }
    entries.push_back({l.source, l.target, l.weight});
    if (l.as_listed) {
      listed[l.listed].weight = l.weight;
    }
  }
  return same(to_edges(graph), entries) && same(edge_list(graph), listed);
}

/// With loops, parallel edges and ties, and built in one of three ways.
std::pair<Graph<double>, Reference> random_graph(Random& random) {
  const Index nodes = random.below(9);
  std::vector<Edge> edges(nodes == 0 ? 0 : random.below(random.below(4) == 0 ? 150 : 20));
  for (Edge& edge : edges) {
    edge = {random.below(nodes), random.below(nodes), static_cast<double>(1 + random.below(4))};
  }
  const Index way = random.below(3);
  const Graph<double> graph =
      from_edges<double>(nodes, edges,
                         {.duplicates = DuplicatePolicy::keep,
                          .loops = way == 1 ? LoopPolicy::remove : LoopPolicy::keep});
  if (way == 0) {
    const Graph<double> of_matrix(graph.to_sparse());
    return {of_matrix, reference_of(nodes, to_edges(of_matrix))};
  }
  Reference reference = reference_of(nodes, edges);
  if (way == 1) {
    reference.remove_loops();
  }
  return {graph, reference};
}

void edit_at_random(Random& random, Graph<double>& graph, Reference& reference) {
  const Index edit = random.below(7);
  if (edit == 0) {
    graph = with_reverse_edges(graph);
    reference.add_reverses();
  } else if (edit == 1) {
    graph = with_loops(graph);
    reference.add_loops();
  } else if (edit == 2) {
    graph = without_loops(graph);
    reference.remove_loops();
  } else if (edit == 3) {
    const Index k = random.below(5);
    graph = top_k(graph, k);
    reference.keep_heaviest(k);
  } else if (edit == 4) {
    std::vector<Index> nodes = random.permutation(graph.size());
    nodes.resize(graph.size() - random.below(1 + graph.size() / 2));
    if (random.below(2) == 0) {
      std::ranges::sort(nodes);
    }
    const Subgraph<double> part = induced_subgraph(graph, nodes);
    graph = part.graph;
    const std::vector<Index> kept = reference.restrict_to(nodes);
    if (random.below(2) == 0) {  // Otherwise the next edit is the first to ask for the order.
      REQUIRE(kept_edges(part) == kept);
    }
  } else if (edit == 5) {
    auto [first, joined] = random_graph(random);
    const std::vector parts{first, graph, graph};
    graph = random.below(2) == 0 ? block_diagonal(parts) : batch_graphs(parts);
    joined.append(reference);
    joined.append(reference);
    reference = joined;
  } else {
    graph = graph.cast<float>().cast<double>();
  }
  reference.sort();
}

TEST_CASE("edges keep their identity through any run of edits") {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    Random random(Key{seed});
    auto [graph, reference] = random_graph(random);
    REQUIRE(agrees(graph, reference));
    for (int step = 0; step < 6; ++step) {
      edit_at_random(random, graph, reference);
      if (step % 2 == 1) {
        REQUIRE(agrees(graph, reference));
      }
    }
  }
}

TEST_CASE("a long list keeps its order on any number of threads") {
  Random random(Key{1});
  std::vector<Edge> edges(140'000);
  for (Edge& edge : edges) {
    edge = {random.below(3'000), random.below(3'000), random.uniform(0, 1)};
  }
  const ThreadScope scope(GENERATE(1, 3));
  CHECK(same(edge_list(from_edges<double>(3'000, edges, {.duplicates = DuplicatePolicy::keep})),
             edges));
}

TEST_CASE("an undirected edge is one listed edge, or two if it is given both ways") {
  const std::vector<Edge> edges{{2, 1}, {0, 1}, {1, 0}, {2, 2}};
  Reference reference = reference_of(3, edges);
  reference.add_reverses();
  reference.sort();
  const auto graph = from_edges<double>(3, edges, {.undirected = true});
  CHECK(graph.entries() == 5);
  CHECK(graph.is_symmetric());
  CHECK(agrees(graph, reference));
}

TEST_CASE("merged edges are still listed, but refuse to carry values") {
  const auto policy = GENERATE(DuplicatePolicy::sum, DuplicatePolicy::first);
  const auto graph = from_edges(3, {{2, 0}, {0, 1}, {2, 0}}, {.duplicates = policy});
  CHECK(same(edge_list(graph),
             {{2, 0, policy == DuplicatePolicy::sum ? 2.0 : 1.0}, {0, 1}, {2, 0, 0}}));
  for (const Graph<float>& made :
       {graph, with_loops(graph), induced_subgraph(graph, {2, 0, 1}).graph,
        block_diagonal(std::vector{Graph<float>(), graph})}) {
    CHECK(made.edge_count() == 3);
    CHECK_THROWS_WITH(detail::usable_origins(detail::rows(made)),
                      says("edge 2 (2 -> 0)") && says("DuplicatePolicy::keep"));
  }
  const auto only_loops_repeat =
      from_edges(2, {{1, 1}, {0, 1}, {1, 1}}, {.duplicates = policy, .loops = LoopPolicy::remove});
  CHECK(detail::usable_origins(detail::rows(only_loops_repeat)).listed(0) == 1);
}

TEST_CASE("a new matrix lists its entries, and a sorted list costs no memory") {
  const auto graph = awkward_graph(6, 20, 1);
  for (const Graph<double>& made : {symmetrize(graph), unroll_in_time(std::vector{graph, graph}),
                                    from_edges<double>(3, {{1, 0}, {0, 2}}), Graph<double>()}) {
    CHECK(detail::rows(made).order == nullptr);
    CHECK(made.edge_count() == made.entries());
    CHECK(same(edge_list(made), to_edges(made)));
  }
}

TEST_CASE("order and members are no part of the matrix, and go when it is refilled") {
  const auto batch = batch_graphs(std::vector{from_edges(2, {{0, 1}, {1, 0}})});
  const detail::Csr<float>& rows = detail::rows(batch);
  REQUIRE(rows.order != nullptr);
  CHECK(rows == detail::rows(from_edges(2, {{1, 0}, {0, 1}})));
  std::vector<detail::Csr<float>> refilled(3, rows);
  refilled[0].clear();
  detail::transpose(rows, 2, refilled[1]);
  detail::merge_duplicates(refilled[2], DuplicatePolicy::sum);
  for (const detail::Csr<float>& csr : refilled) {
    CHECK((csr.order == nullptr && csr.members == nullptr));
  }
}

TEST_CASE("kept edges outlast edits, but not a new matrix") {
  Subgraph<float> part = largest_component(from_edges(5, {{4, 2}, {0, 1}, {2, 3}}));
  part.graph = top_k(with_loops(part.graph), 1);
  CHECK(kept_edges(part) == std::vector<Index>{0, 2});
  part.graph = symmetrize(part.graph);
  CHECK_THROWS_WITH(kept_edges(part), says("the result of induced_subgraph"));
}

TEST_CASE("a subgraph lets go of its parent, and threads may be the first to ask together") {
  auto graph = awkward_graph(30, 400, 1);
  const std::weak_ptr parent = graph.storage().share();
  const Subgraph<double> part = induced_subgraph(graph, Random(Key{2}).permutation(30));
  graph = {};
  Index counts[2]{};
  std::thread other([&] { counts[0] = part.graph.edge_count(); });
  counts[1] = part.graph.edge_count();
  other.join();
  CHECK((counts[0] == 400 && counts[1] == 400));
  CHECK(parent.expired());
}

}  // namespace graphonet::test::edge_order_tests
