#pragma once

#include <graphonet/core/detail/owning_span.hpp>
#include <graphonet/core/random.hpp>
#include <graphonet/nn/layer.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {

template <Real T>
class Model;

/// Anything that adds itself to a model, as `Residual` does: `void add_to(Model<T>&) const`.
template <class C, class T>
concept Combinator = requires(const C& combinator, Model<T>& model) { combinator.add_to(model); };

namespace detail {

template <Real T>
struct PlacedLayer {
  std::shared_ptr<const AnyLayer<T>> layer;
  Index first_slot = 0;
  std::optional<Index> second_input;
};

struct ModelAccess {
  template <Real T>
  static const PlacedLayer<T>& placed(const Model<T>& model, Index layer) {
    return model.placed_[layer];
  }
};

template <Real T>
void require_length(const Model<T>& model, const Vector<T>& parameters) {
  require(parameters.size() == model.parameter_count(), "the model has ", model.parameter_count(),
          " parameters, but the vector holds ", parameters.size());
}

inline void require_sound(const LayerInfo& info, Index input_width) {
  require_positive(info.type, "width", info.width);
  require(!info.elementwise || info.width == input_width, info.type, " is elementwise, but takes ",
          input_width, " features to ", info.width);
  for (const ParameterShape& shape : info.parameters) {
    require(shape.rows >= 1 && shape.cols >= 1, info.type, " declares ", shape.name, " as ",
            shape.rows, " x ", shape.cols);
  }
  const Normalization normalization = info.graph.value_or(Convention{}).normalization;
  require(normalization != Normalization::by_size && normalization != Normalization::by_eigenvalue,
          info.type,
          " cannot divide by the graph's size or eigenvalue; normalize the graph instead");
}

}  // namespace detail

/// A list of layers, each fed by the one before. It holds no parameters and no graph, so one model
/// runs on graphs of any size. Copies are cheap, and threads may share one.
template <Real T = float>
class Model {
 public:
  /// A model of no layers, for signals of `input_width` features. Throws unless that is positive.
  explicit Model(Index input_width) : input_width_(input_width) {
    detail::require_positive("the model", "input width", input_width);
  }

  /// Appends a layer. Throws, and leaves the model as it was, if the layer's settings are wrong.
  template <class L>
    requires Layer<L, T> || Activation<L, T>
  Model& add(L layer) & {
    LayerInfo info = layer.describe(output_width());
    std::optional<Index> second;
    if constexpr (requires { layer.second_input(layers()); }) {
      second = layer.second_input(layers());
    }
    append(std::make_shared<const detail::HeldLayer<T, L>>(std::move(layer)), std::move(info),
           second);
    return *this;
  }

  /// Appends the layers of `combinator`, with the same errors.
  template <Combinator<T> C>
  Model& add(const C& combinator) & {
    Model longer = *this;
    combinator.add_to(longer);
    return *this = std::move(longer);
  }

  /// Appends a layer to a temporary, and returns a copy that outlives it.
  template <class L>
    requires Layer<L, T> || Activation<L, T>
  Model add(L layer) && {
    return add(std::move(layer));
  }

  /// The same for the layers of `combinator`.
  template <Combinator<T> C>
  Model add(const C& combinator) && {
    return add(combinator);
  }

  /// The number of features that go in.
  Index input_width() const { return input_width_; }
  /// The number of features that come out.
  Index output_width() const { return infos_.empty() ? input_width_ : infos_.back().width; }
  /// The number of layers.
  Index depth() const { return std::ssize(infos_); }
  /// What each layer said of itself.
  std::span<const LayerInfo> layers() const& { return infos_; }
  /// The same of a temporary, kept alive by the result.
  detail::OwningSpan<LayerInfo> layers() const&& {
    return detail::OwningSpan<LayerInfo>::copy_of(layers());
  }

  /// Layer number `index` if it is an `L`, and otherwise null. It lasts as long as this model or a
  /// copy does. Throws if there is no such layer.
  template <class L>
  const L* layer_as(Index index) const {
    detail::require(index >= 0 && index < depth(), "there is no layer ", index, " in a model of ",
                    depth());
    const auto* held = dynamic_cast<const detail::HeldLayer<T, L>*>(placed_[index].layer.get());
    return held != nullptr ? &held->layer() : nullptr;
  }

  /// The length of the flat vector of parameters.
  Index parameter_count() const {
    return slots_.empty() ? 0 : slots_.back().offset + slots_.back().rows * slots_.back().cols;
  }
  /// The layout of that vector, which gradients and optimisers share.
  std::span<const ParameterSlot> parameter_slots() const& { return slots_; }
  /// The same of a temporary, kept alive by the result.
  detail::OwningSpan<ParameterSlot> parameter_slots() const&& {
    return detail::OwningSpan<ParameterSlot>::copy_of(parameter_slots());
  }

  /// Fresh parameters, drawn as each layer asks. Layers without parameters do not affect them.
  Vector<T> initialize(Key key) const;

  /// The matrix called `name`, such as "0.weight", inside `parameters` or a gradient. Throws if
  /// there is none, or if the vector's length is not `parameter_count()`.
  View<T> parameter(Vector<T>& parameters, std::string_view name) const {
    const ParameterSlot& slot = find(parameters, name);
    return {parameters.data() + slot.offset, slot.rows, slot.cols};
  }
  /// The same, read-only.
  ConstView<T> parameter(const Vector<T>& parameters, std::string_view name) const {
    const ParameterSlot& slot = find(parameters, name);
    return {parameters.data() + slot.offset, slot.rows, slot.cols};
  }
  /// Refused: the view would outlive the vector.
  void parameter(Vector<T>&& parameters, std::string_view name) const = delete;

 private:
  friend struct detail::ModelAccess;

  [[gnu::cold]] void append(std::shared_ptr<const detail::AnyLayer<T>> layer, LayerInfo info,
                            std::optional<Index> second);

  const ParameterSlot& find(const Vector<T>& parameters, std::string_view name) const {
    detail::require_length(*this, parameters);
    for (const ParameterSlot& slot : slots_) {
      if (slot.name == name) {
        return slot;
      }
    }
    detail::fail("the model has no parameter called '", name, "'");
  }

  Index input_width_;
  std::vector<LayerInfo> infos_;
  std::vector<detail::PlacedLayer<T>> placed_;
  std::vector<ParameterSlot> slots_;
};

template <Real T>
Vector<T> Model<T>::initialize(Key key) const {
  Vector<T> parameters(parameter_count());
  Index next = 0;
  std::uint64_t drawn = 0;
  for (const LayerInfo& info : infos_) {
    for (const ParameterShape& shape : info.parameters) {
      Random random(key.child(drawn++));
      for (Index i = 0; i < shape.rows * shape.cols; ++i) {
        parameters[next++] = static_cast<T>(
            random.uniform(shape.center - shape.spread, shape.center + shape.spread));
      }
    }
  }
  return parameters;
}

template <Real T>
void Model<T>::append(std::shared_ptr<const detail::AnyLayer<T>> layer, LayerInfo info,
                      std::optional<Index> second) {
  detail::require_sound(info, output_width());
  if (second) {
    detail::require(*second >= 0 && *second <= depth(), info.type, " at layer ", depth(),
                    " reads the input of layer ", *second, ", which does not come before it");
    const Index width = *second == 0 ? input_width_ : infos_[*second - 1].width;
    detail::require(width == output_width(), info.type, " joins the ", width,
                    " features that enter layer ", *second, " with the ", output_width(),
                    " that enter layer ", depth());
  }
  placed_.push_back({std::move(layer), std::ssize(slots_), second});
  for (const ParameterShape& shape : info.parameters) {
    slots_.push_back(
        {std::to_string(depth()) + '.' + shape.name, parameter_count(), shape.rows, shape.cols});
  }
  infos_.push_back(std::move(info));
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(Model)
