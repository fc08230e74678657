#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <graphonet/nn/bound_graph.hpp>
#include <graphonet/nn/memory_plan.hpp>
#include <graphonet/nn/model.hpp>
#include <memory>
#include <utility>
#include <vector>

namespace graphonet::detail {

struct RunSettings {
  Keep keep = Keep::output;
  bool training = false;
  bool input_gradient = false;
  Key key{};
};

/// Takes a signal through a model's layers and a gradient back, and owns the memory on the way.
/// Its callers have checked the shapes.
template <Real T>
class Engine {
 public:
  explicit Engine(Model<T> model);

  const Model<T>& model() const { return model_; }
  BoundGraph<T>& graph() { return graph_; }
  const RunSettings& settings() const { return settings_; }
  Index batch() const { return batch_; }

  /// Whether `data` lies in a buffer that a pass overwrites, as an output fed back in does.
  bool owns(const T* data) const {
    const std::less<const T*> before;
    return std::any_of(layers_.begin(), layers_.end(), [&](const LayerMemory& memory) {
      return !before(data, memory.output.data()) &&
             before(data, memory.output.data() + memory.output.size());
    });
  }

  /// The input of `layer`, or at the model's depth its output, as nodes × (batch · features).
  ConstView<T> signal(Index layer) {
    const ConstView<T> stacked = layers_[layer].input.dense();
    return {stacked.data(), nodes_, batch_ * stacked.cols()};
  }

  /// `input` is nodes × (batch · features), with a batch of 1 if it is sparse.
  void forward(const T* parameters, const Signal<T>& input, const RunSettings& settings);

  /// Fills `gradient`, and returns that of the input if the settings asked for it.
  const T* backward(const T* parameters, const T* output_gradient, T* gradient);

  /// What `layer` saw in the last forward pass.
  PassState<T> state_of(Index layer, const T* parameters) {
    const LayerInfo& info = model_.layers()[layer];
    const PlacedLayer<T>& placed = ModelAccess::placed(model_, layer);
    const bool keeps = settings_.keep != Keep::output;
    PassState<T> state;
    state.type = info.type;
    state.nodes = nodes_;
    state.batch = batch_;
    state.first_node = graph_.first_node();
    state.training = settings_.training;
    state.needs_input_gradient = keeps && (settings_.input_gradient || layer > first_learner_);
    state.key = settings_.key;
    state.layer = layer;
    state.input = &layers_[layer].input;
    state.second_input = placed.second_input ? &layers_[*placed.second_input].input : nullptr;
    state.output = buffer_of(layer).data();
    state.width = info.width;
    state.slots = model_.parameter_slots().subspan(placed.first_slot, info.parameters.size());
    state.parameters = parameters;
    state.graph = layers_[layer].graph;
    state.saved = keeps ? &layers_[layer].saved : &unsaved_;
    state.scratch = &scratch_;
    return state;
  }

 private:
  struct LayerMemory {
    Signal<T> input;
    Buffer<T> expanded;
    Buffer<T> output;  ///< Lent to whichever layers the plan gives this number.
    Slots<T> saved;
    bool is_read_later = false;
    Buffer<T> later_gradient;
    DerivedGraph<T>* graph = nullptr;
    std::unique_ptr<BoundGraph<T>> thinned;
  };

  void require_partitionable() const {
    for (Index layer = 0; layer < model_.depth(); ++layer) {
      const LayerInfo& info = model_.layers()[layer];
      require(!info.needs_whole_graph && !(info.graph && info.graph->unweighted), "layer ", layer,
              ", ", info.type,
              ", cannot run on a partitioned graph: it needs all nodes or their edges at once");
    }
  }

  Index first_needed() const { return settings_.input_gradient ? 0 : first_learner_; }

  Buffer<T>& buffer_of(Index layer) {
    return layers_[plans_[static_cast<std::size_t>(settings_.keep)][layer]].output;
  }

  T* output_room(Index layer, Index size) {
    Buffer<T>& buffer = buffer_of(layer);
    Signal<T>& input = layers_[layer].input;
    if (input.pattern != nullptr && input.data == buffer.data() &&
        size != input.pattern->entries()) {
      input.dense();  // The stored entries are about to be overwritten.
    }
    // A backward pass may be handed signals that are gone but must not dangle, so those that lay
    // in this buffer move with it.
    const T* const old = buffer.data();
    T* const fresh = ensure_size(buffer, size);
    for (Index earlier = 1; fresh != old && earlier <= layer; ++earlier) {
      if (&buffer_of(earlier - 1) == &buffer) {
        layers_[earlier].input.data = fresh;
      }
    }
    return fresh;
  }

  void set_signal(Index layer, const T* data, Index width, const Csr<T>* pattern) {
    layers_[layer].input = {data, nodes_ * batch_, width, pattern, &layers_[layer].expanded, false};
  }

  View<T> later_gradient(Index layer) {
    return resize_view(layers_[layer].later_gradient, nodes_ * batch_, layers_[layer].input.cols);
  }

  BoundGraph<T>* thinned(LayerMemory& memory, double rate, Index layer) {
    if (!settings_.training || rate == 0) {
      return &graph_;
    }
    if (!memory.thinned) {
      memory.thinned = std::make_unique<BoundGraph<T>>();
    }
    memory.thinned->bind_thinned(graph_, rate, settings_.key.child(layer));
    return memory.thinned.get();
  }

  Model<T> model_;
  std::array<std::vector<Index>, 3> plans_;
  std::vector<LayerMemory> layers_;
  Index first_learner_;
  BoundGraph<T> graph_;
  SharedScratch<T> scratch_;
  Slots<T> unsaved_;
  std::array<Buffer<T>, 2> flow_;
  RunSettings settings_;
  Index nodes_ = 0;
  Index batch_ = 1;
};

template <Real T>
Engine<T>::Engine(Model<T> model)
    : model_(std::move(model)),
      plans_{plan_buffers(model_, Keep::output), plan_buffers(model_, Keep::for_backward),
             plan_buffers(model_, Keep::everything)},
      layers_(model_.depth() + 1),
      first_learner_(model_.depth()) {
  for (Index layer = model_.depth() - 1; layer >= 0; --layer) {
    if (!model_.layers()[layer].parameters.empty()) {
      first_learner_ = layer;
    }
    if (const auto second = ModelAccess::placed(model_, layer).second_input) {
      layers_[*second].is_read_later = true;
    }
  }
}

template <Real T>
void Engine<T>::forward(const T* parameters, const Signal<T>& input, const RunSettings& settings) {
  if (is_partitioned(graph_.shift())) {
    require_partitionable();
  }
  settings_ = settings;
  nodes_ = input.rows;
  batch_ = input.cols / model_.input_width();
  set_signal(0, input.data, model_.input_width(), input.pattern);
  graph_.refresh();
  BoundGraph<T>* graph = &graph_;
  for (Index layer = 0; layer < model_.depth(); ++layer) {
    const LayerInfo& info = model_.layers()[layer];
    LayerMemory& memory = layers_[layer];
    if (info.edge_dropout) {
      graph = thinned(memory, *info.edge_dropout, layer);
    }
    memory.graph = info.graph ? &graph->derived(*info.graph) : nullptr;
    const Csr<T>* pattern = info.elementwise && info.keeps_zeros ? memory.input.pattern : nullptr;
    Signal<T> stored{
        .data = memory.input.data, .rows = pattern ? pattern->entries() : 0, .cols = 1};
    const Index size = pattern ? stored.rows : nodes_ * batch_ * info.width;
    set_signal(layer + 1, output_room(layer, size), info.width, pattern);
    PassState<T> state = state_of(layer, parameters);
    if (pattern != nullptr) {
      state.input = &stored;
      state.width = 1;
      // A share stores at most this many entries a node, so no two shares draw the same bits.
      state.first_node *= info.width;
    }
    ModelAccess::placed(model_, layer).layer->forward(PassAccess::make(state));
  }
}

template <Real T>
const T* Engine<T>::backward(const T* parameters, const T* output_gradient, T* gradient) {
  std::fill_n(gradient, model_.parameter_count(), T{0});
  for (Index layer = 0; layer < model_.depth(); ++layer) {
    if (layers_[layer].is_read_later) {
      later_gradient(layer).setZero();
    }
  }
  const T* flowing = output_gradient;
  std::size_t holder = 0;
  for (Index layer = model_.depth() - 1; layer >= first_needed(); --layer) {
    if (!model_.layers()[layer].elementwise) {
      holder = 1 - holder;
    }
    PassState<T> state = state_of(layer, parameters);
    state.output_gradient = flowing;
    state.input_gradient = &flow_[holder];
    state.gradient = gradient;
    const PlacedLayer<T>& placed = ModelAccess::placed(model_, layer);
    if (placed.second_input) {
      state.second_input_gradient = later_gradient(*placed.second_input).data();
    }
    const Pass<T> pass = PassAccess::make(state);
    placed.layer->backward(pass);
    if (state.needs_input_gradient) {
      if (layers_[layer].is_read_later) {
        add_signal(const_view(later_gradient(layer)), pass.input_gradient());
      }
      flowing = pass.input_gradient().data();
    }
  }
  return flowing;
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::Engine)
