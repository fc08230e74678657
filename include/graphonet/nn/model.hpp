#pragma once

#include <graphonet/core/detail/owning_span.hpp>
#include <graphonet/core/random.hpp>
#include <graphonet/nn/builder.hpp>
#include <graphonet/nn/detail/summary.hpp>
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

/// One of a model's inputs or outputs.
struct ValueInfo {
  std::string name{};  ///< The model's own are "input" and "output", unless it was traced.
  Domain domain{};     ///< What its rows stand for.
  Index width = 0;     ///< The number of features.
};

namespace detail {

template <class L, class T>
concept SingleLayer = HandWritten<L, T> || (!Combinator<L, T> && ComposedLayer<L, T>);

template <Real T>
const ModelData<T>& data_of(const Model<T>& model) {
  return *model.data_;
}

/// The data of `model`, to change. No copy shares them.
template <Real T>
[[gnu::cold]] ModelData<T>& own_data(Model<T>& model) {
  if (model.data_.use_count() > 1) {
    model.data_ = std::make_shared<ModelData<T>>(*model.data_);
  }
  return *model.data_;
}

template <Real T>
void require_length(const Model<T>& model, const Vector<T>& parameters) {
  require(parameters.size() == model.parameter_count(), "the model has ", model.parameter_count(),
          " parameters, but the vector holds ", parameters.size());
}

}  // namespace detail

/// A list of layers, each fed by the one before. A layer may also read earlier outputs, edge
/// features and further inputs: see `Builder`. A model holds no parameters and no graph, so it runs
/// on graphs of any size. Copies are cheap, and threads may share one.
template <Real T = float>
class Model {
 public:
  /// A model of no layers, for signals of `input_width` features. Throws unless that is positive.
  explicit Model(Index input_width);
  /// The same, which also takes `edge_width` features on each edge, as the input "edge_features".
  /// It takes none if that is 0, and throws if it is negative.
  Model(Index input_width, Index edge_width);
  /// Shares the layers of `other`, which a move does too.
  Model(const Model& other) = default;
  /// The same.
  Model& operator=(const Model& other) = default;

  /// Appends a `ComposedLayer`, a `Layer` or an `Activation`. Throws, and leaves the model as it
  /// was, if the layer's settings are wrong or its widths or domains do not fit.
  template <detail::SingleLayer<T> L>
  Model& add(L layer) &;

  /// Appends the layers of `combinator`, with the same errors.
  template <Combinator<T> C>
  Model& add(const C& combinator) & {
    Model longer = *this;
    combinator.add_to(longer);
    return *this = std::move(longer);
  }

  /// Appends a layer to a temporary, and returns a copy that outlives it.
  template <detail::SingleLayer<T> L>
  Model add(L layer) && {
    return add(std::move(layer));
  }

  /// The same for the layers of `combinator`.
  template <Combinator<T> C>
  Model add(const C& combinator) && {
    return add(combinator);
  }

  /// The number of features that go in.
  Index input_width() const { return data_->program[0].width; }
  /// The number of features on each edge that go in, or 0.
  Index edge_width() const {
    const Index edges = data_->first_edge_features;
    return edges == detail::absent ? 0 : data_->program[edges].width;
  }
  /// The number of features that come out.
  Index output_width() const { return depth() == 0 ? input_width() : data_->infos.back().width; }
  /// What the rows of the output stand for.
  Domain output_domain() const {
    return detail::shown_domain(data_->program, data_->program.output());
  }
  /// All inputs, with the model's own first.
  std::vector<ValueInfo> inputs() const { return listed({}, data_->program.inputs); }
  /// All outputs, with the last layer's first.
  std::vector<ValueInfo> outputs() const {
    return listed({{"output", output_domain(), output_width()}}, data_->program.outputs);
  }
  /// A table to print, of each layer's type, rows, width and number of parameters.
  std::string summary() const { return detail::summary_of(*data_); }

  /// The number of layers.
  Index depth() const { return data_->depth(); }
  /// What each layer said of itself.
  std::span<const LayerInfo> layers() const& { return data_->infos; }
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
    const detail::AddedLayer& added = data_->added[index];
    return *added.type == typeid(L) ? static_cast<const L*>(added.object.get()) : nullptr;
  }

  /// The length of the flat vector of parameters.
  Index parameter_count() const { return data_->parameter_count(); }
  /// The layout of that vector, which gradients and optimisers share.
  std::span<const ParameterSlot> parameter_slots() const& { return data_->slots; }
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
  friend const detail::ModelData<T>& detail::data_of<T>(const Model& model);
  friend detail::ModelData<T>& detail::own_data<T>(Model& model);

  std::vector<ValueInfo> listed(std::vector<ValueInfo> first,
                                const std::vector<detail::NamedValue>& values) const;
  const ParameterSlot& find(const Vector<T>& parameters, std::string_view name) const;

  std::shared_ptr<detail::ModelData<T>> data_;
};

template <Real T>
Model<T>::Model(Index input_width) : Model(input_width, 0) {}

template <Real T>
[[gnu::cold]] Model<T>::Model(Index input_width, Index edge_width) {
  detail::require_positive("the model", "input width", input_width);
  detail::require(edge_width >= 0, "the model has edge width = ", edge_width,
                  "; it must not be negative");
  data_ = std::make_shared<detail::ModelData<T>>(input_width, edge_width);
}

/// \cond
template <Real T>
template <detail::SingleLayer<T> L>
[[gnu::cold]] Model<T>& Model<T>::add(L layer) & {
  std::optional<LayerInfo> info;
  if constexpr (requires {
                  { layer.describe(Index{}) } -> std::same_as<LayerInfo>;
                }) {
    info = layer.describe(output_width());
  }
  const auto held = std::make_shared<const L>(std::move(layer));
  std::vector<Index> numbers;
  while (true) {  // At most twice.
    detail::LayerTrace<T> trace(detail::own_data(*this), info ? info->type : detail::name_of(*held),
                                numbers);
    const Value<T> x = trace.input_of(depth());
    Builder<T> builder(trace);
    const Value<T> y = detail::record_layer(builder, *held, x);
    if (!trace.is_misnumbered()) {
      trace.finish(y, {held, &typeid(L)}, info);
      return *this;
    }
  }
}
/// \endcond

template <Real T>
[[gnu::cold]] std::vector<ValueInfo> Model<T>::listed(
    std::vector<ValueInfo> first, const std::vector<detail::NamedValue>& values) const {
  const detail::Network& program = data_->program;
  for (const auto& [name, value, layer, role] : values) {
    first.push_back({name, detail::shown_domain(program, value), program[value].width});
  }
  return first;
}

template <Real T>
const ParameterSlot& Model<T>::find(const Vector<T>& parameters, std::string_view name) const {
  detail::require_length(*this, parameters);
  const auto slot = data_->slot_numbers.find(name);
  detail::require(slot != data_->slot_numbers.end(), "the model has no parameter called '", name,
                  "'");
  return data_->slots[slot->second];
}

template <Real T>
Vector<T> Model<T>::initialize(Key key) const {
  Vector<T> parameters(parameter_count());
  Index next = 0;
  std::uint64_t drawn = 0;
  for (const LayerInfo& info : layers()) {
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

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(Model)
