#pragma once

#include <graphonet/nn/layer.hpp>
#include <graphonet/ops/shift.hpp>
#include <memory>
#include <string>
#include <utility>

namespace graphonet::detail {

inline void require_sound(const LayerInfo& info, Index input_width) {
  require_positive(info.type, "width", info.width);
  require(!info.elementwise || info.width == input_width, info.type, " is elementwise, but takes ",
          input_width, " features to ", info.width);
  for (const ParameterShape& shape : info.parameters) {
    require(shape.rows >= 1 && shape.cols >= 1, info.type, " declares ", shape.name, " as ",
            shape.rows, " x ", shape.cols);
  }
  require_layer_convention(info.type, info.graph.value_or(Convention{}));
}

/// A hand-written `Layer` or an `Activation`, as one opaque operation.
template <Real T>
class KernelOperation {
 public:
  static constexpr auto name = "a kernel";
  std::shared_ptr<const AnyLayer<T>> layer;
  LayerInfo info;
  Index first_parameter = 1;  ///< As in `KernelCall`.

  Signature check(Shapes inputs) const;
  void forward(const Step<T>& step) const {
    layer->forward(Pass<T>({&step, info.type, first_parameter}));
  }
  void backward(const Step<T>& step) const;

 private:
  enum PartialSlot : std::uint8_t { for_input, for_second_input, for_parameters };

  bool owns_parameter_gradients(const Step<T>& step) const;
  T* begin_parameter_gradients(const Step<T>& step, bool owned) const;
  static void add_partial(const Step<T>& step, Index k, const T* partial);
};

template <Real T>
[[gnu::cold]] Signature KernelOperation<T>::check(Shapes inputs) const {
  const Shape& x = inputs[0];
  if (x.domain.kind == DomainKind::fixed ||
      ((info.graph || info.needs_whole_graph) && x.domain != Domain::nodes())) {
    fail(info.type, " cannot take ", x.text());
  }
  require_fit(inputs[first_parameter - 1].domain == x.domain, x, inputs[first_parameter - 1]);
  return {
      x.domain,
      info.width,
      {.inputs_read = info.backward_reads_input ? all_inputs : 0,
       .reads_output = info.backward_reads_output,
       .overwrites_from = info.elementwise ? 0 : all_inputs,
       .overwrites_until = 1,
       .keeps_zeros = info.elementwise && info.keeps_zeros && inputs.size() == 1,
       .draws = true,
       .by_rows = layer->is_activation() && info.elementwise && !info.graph && inputs.size() == 1,
       .needs_whole_graph = info.needs_whole_graph,
       .is_opaque = !layer->is_activation() && !info.elementwise && !info.one_hop && !info.is_local,
       .one_hop = info.one_hop,
       .graph = info.graph,
       .edge_dropout = info.edge_dropout}};
}

// A layer overwrites its gradients. Where another operation has got to one first, the layer is
// given other memory, which is added afterwards.
template <Real T>
void KernelOperation<T>::backward(const Step<T>& step) const {
  Slots<T>& partial = step.pass().partial_gradients;
  const Signal<T>& x = step.signal(0);
  KernelCall<T> call{&step, info.type, first_parameter};
  const bool owns_input = step.needs_gradient(0) && !step.has_gradient(0);
  const bool owns_second = first_parameter == 2 && step.needs_gradient(1) &&
                           step.node().inputs[0].value != step.node().inputs[1].value;
  const bool owns_parameters = owns_parameter_gradients(step);
  if (owns_input) {
    call.input_gradient = step.gradient(0).to.data();
  }
  if (first_parameter == 2) {
    Gradient<T> second = owns_second ? step.gradient(1)
                                     : Gradient<T>{partial.view(for_second_input, x.rows, x.cols)};
    call.second_input_gradient = second.to.data();
    std::fill_n(second.to.data(), second.add ? 0 : second.to.size(), T{0});
  }
  call.parameter_gradients = begin_parameter_gradients(step, owns_parameters);

  layer->backward(Pass<T>(call));

  if (!owns_input && step.needs_gradient(0)) {
    add_partial(step, 0, partial.view(for_input, x.rows, x.cols).data());
  }
  if (first_parameter == 2 && !owns_second) {
    add_partial(step, 1, call.second_input_gradient);
  }
  const T* next = call.parameter_gradients;
  for (Index k = first_parameter; !owns_parameters && k < step.input_count(); ++k) {
    add_partial(step, k, std::exchange(next, next + step.signal(k).stored()));
  }
}

template <Real T>
bool KernelOperation<T>::owns_parameter_gradients(const Step<T>& step) const {
  for (Index k = first_parameter; k < step.input_count(); ++k) {
    const Signal<T>& before = step.signal(k - 1);
    if (!step.is_parameter(k) || !step.needs_gradient(k) || step.has_gradient(k) ||
        (k > first_parameter && before.data + before.stored() != step.signal(k).data)) {
      return false;
    }
  }
  return true;
}

template <Real T>
T* KernelOperation<T>::begin_parameter_gradients(const Step<T>& step, bool owned) const {
  T* first = nullptr;
  Index size = 0;
  for (Index k = step.input_count() - 1; k >= first_parameter; --k) {
    first = owned ? step.gradient(k).to.data() : nullptr;
    size += step.signal(k).stored();
  }
  if (!owned) {
    first = step.pass().partial_gradients.view(for_parameters, size, 1).data();
    std::fill_n(first, size, T{0});
  }
  return first;
}

template <Real T>
void KernelOperation<T>::add_partial(const Step<T>& step, Index k, const T* partial) {
  if (step.needs_gradient(k)) {
    const Gradient<T> whole = step.gradient(k);
    const ConstView<T> part(partial, whole.to.rows(), whole.to.cols());
    whole.add ? add_signal(part, whole.to) : copy_signal(part, whole.to);
  }
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::KernelOperation)
