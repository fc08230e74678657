#pragma once

#include <graphonet/cpu/detail/executor.hpp>
#include <graphonet/nn/detail/runner.hpp>
#include <graphonet/nn/model.hpp>
#include <graphonet/program/detail/rewrites/blocks.hpp>
#include <optional>
#include <utility>
#include <vector>

// Applies `program/detail/rewrites/blocks.hpp` to a model and to its data.
namespace graphonet::detail {

/// Applies `rewrite` to the program of `data`, and keeps all its names on their values.
template <Real T, class Rewrite>
[[gnu::cold]] void rewrite_model(ModelData<T>& data, const Rewrite& rewrite) {
  Network& network = data.program;
  std::vector<Index*> names{&data.first_edge_features};
  for (Index& value : data.slot_values) {
    names.push_back(&value);
  }
  for (std::vector<NamedValue>* list : {&network.inputs, &network.outputs}) {
    for (NamedValue& named : *list) {
      names.push_back(&named.value);
    }
  }
  for (LayerSpan& layer : network.layers) {
    names.insert(names.end(), {&layer.output, &layer.edge_features});
  }
  for (const Index* const name : names) {
    network.exits.push_back(*name);
  }
  static_cast<Program&>(network) = rewrite(static_cast<Program&&>(network));
  for (std::size_t k = 0; k < names.size(); ++k) {
    *names[k] = network.exits[k];
  }
  network.exits.clear();
  network.inputs[0].value = 0;
}

/// Those `values` of a model on `whole`, in inference.
template <Real T>
std::vector<Matrix<T>> find_values(const ModelData<T>& data, const T* parameters,
                                   const std::vector<Index>& values, const Batch<T>& whole) {
  Network front = data.program;
  front.outputs.clear();
  for (const Index value : values) {
    front.outputs.push_back({std::to_string(value), value});
  }
  for (LayerSpan& layer : front.layers) {
    layer.output = values[0];
  }
  std::vector<Signal<T>> inputs;
  inputs.reserve(front.inputs.size());
  for (const NamedValue& input : front.inputs) {
    inputs.push_back(signal_of(*input_called(whole, front, input.name)));
  }
  Executor<T> executor(std::move(front), data.kernels);
  {
    BoundGraph<T> graph;
    graph.bind(whole.graph);
    executor.forward(graph, parameters, inputs, {.is_piece = true});
  }
  std::vector<Matrix<T>> found;
  for (Index k = 1; k <= std::ssize(values); ++k) {
    found.emplace_back(executor.result(k));
  }
  return found;
}

/// The input of `whole`, with those constant `values` of the model beside it.
template <Real T>
Matrix<T> input_with(const ModelData<T>& data, const std::vector<Index>& values,
                     const Batch<T>& whole) {
  const std::vector<Matrix<T>> found = find_values<T>(data, nullptr, values, whole);
  std::vector<ConstView<T>> parts{const_view(data_of(whole.input).dense)};
  Index width = whole.input.cols();
  for (const Matrix<T>& value : found) {
    width += parts.emplace_back(const_view(value)).cols();
  }
  Matrix<T> all(whole.input.rows(), width);
  for_rows(all.rows(), width, [&](Index row) {
    T* next = all.data() + row * width;
    for (const ConstView<T>& part : parts) {
      next = std::copy_n(part.data() + row * part.cols(), part.cols(), next);
    }
  });
  return all;
}

/// Has `model` take its hops before its products. If it `hoists`, the first hops, which depend on
/// no parameter, move into further columns of the input of `whole`.
template <Real T>
[[gnu::cold]] void take_hops_first(Model<T>& model, Batch<T>& whole, bool hoists) {
  hoists = hoists && !whole.input.is_sparse();  // A hop would fill it.
  ModelData<T>& data = own_data(model);
  rewrite_model(data, [&](Program program) { return shift_first(std::move(program), hoists); });
  const std::vector<Index> hops = find_first_hops(data.program, data.program.output());
  if (hoists && !hops.empty()) {
    whole.input = input_with(data, hops, whole);
    whole.signals = 1;  // So that the model as it was refuses the wider input.
    provide<"slice">(data.kernels);
    rewrite_model(data, [&](Program program) { return read_from_input(std::move(program), hops); });
  }
}

/// Gives `model` and `whole` pairs in place of an output on the listed edges, if that can be done.
template <Real T>
[[gnu::cold]] void ask_for_edges(Model<T>& model, Batch<T>& whole) {
  Model<T> asking = model;
  ask_for_edges(own_data(asking).program);
  if (asking.output_domain() != asked_edges()) {
    return;
  }
  const Csr<T>& graph = *stored_rows(whole.graph);
  const EdgeOrigins origins = usable_origins(graph);
  std::vector<Pair>& pairs = whole.pairs[asked_edges().name];
  pairs.assign(listed_count(graph), {absent, absent});
  graph.for_each([&](Index row, Index entry) {
    if (origins.is_as_listed(entry)) {
      pairs[origins.listed(entry)] = {graph.columns[entry], row};
    }
  });
  for (const RemovedEdge& edge :
       graph.order ? graph.order->listing().removed : std::vector<RemovedEdge>()) {
    pairs[edge.number] = {edge.source, edge.target};
  }
  for (const ValueInfo& input : model.inputs()) {
    if (input.domain == Domain::edges()) {
      whole.inputs[asked_input(input.name)] =
          *input_called(whole, data_of(model).program, input.name);
    }
  }
  model = asking;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE(detail::take_hops_first)
