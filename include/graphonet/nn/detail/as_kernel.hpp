#pragma once

#include <graphonet/nn/builder.hpp>
#include <graphonet/ops/detail/executor.hpp>
#include <map>
#include <memory>
#include <typeindex>
#include <vector>

// For the composed layers that are a `Layer` too. A user's own `Layer` may call their `forward` and
// `backward` with its pass, which run the composition as a small program within the model's.
namespace graphonet::detail {

/// The parameters of a `LayerInfo`, declared in order.
template <Real T>
class DeclaredParameters {
 public:
  DeclaredParameters(Builder<T>& builder, const LayerInfo& info, const Value<T>& x);

  /// Empty if there is none of that name.
  Value<T> operator()(std::string_view name) const;

 private:
  Builder<T>& builder_;
  std::vector<ParameterShape> shapes_;
};

template <Real T>
[[gnu::cold]] DeclaredParameters<T>::DeclaredParameters(Builder<T>& builder, const LayerInfo& info,
                                                        const Value<T>& x)
    : builder_(builder), shapes_(info.parameters) {
  require_sound(info, x.width());
  for (const ParameterShape& shape : shapes_) {
    builder.parameter(shape);
  }
}

template <Real T>
[[gnu::cold]] Value<T> DeclaredParameters<T>::operator()(std::string_view name) const {
  for (const ParameterShape& shape : shapes_) {
    if (shape.name == name) {
      return builder_.parameter(shape);
    }
  }
  return {};
}

template <Real T, class L>
class NestedProgram {
 public:
  NestedProgram(const L& layer, const Shape& input) : layer_(layer), model_(input) {
    LayerTrace<T> trace(model_, name_of(layer_));
    Builder<T> builder(trace);
    trace.finish(layer.build(builder, trace.input_of(0)), {}, {});
    executor_ = std::make_unique<Executor<T>>(model_.program);
  }

  bool runs(const L& layer, const Shape& input) const {
    return layer == layer_ && input.domain == model_.program.domain_of(0);
  }

  void forward(const Pass<T>& pass) {
    run(pass);
    copy_signal(executor_->output(0), pass.output());
  }

  void backward(const Pass<T>& pass) {
    if (ran_in_ != step_of(pass).pass().topology.pass_number()) {
      run(pass);  // The outer layer has a forward of its own.
    }
    gradient_.assign(parameters_.size(), T{0});
    const std::optional<const T*> dy = pass.output_gradient().data();
    executor_->backward(parameters_.data(), {&dy, 1}, gradient_.data());
    for_slots([&](Index which, const ParameterSlot& slot) {
      std::copy_n(gradient_.data() + slot.offset, slot.rows * slot.cols,
                  pass.gradient(which).data());
    });
    if (pass.needs_input_gradient()) {
      copy_signal(const_view(executor_->input_gradient(0)), pass.input_gradient());
    }
  }

 private:
  void run(const Pass<T>& pass) {
    const Step<T>& step = step_of(pass);
    ran_in_ = step.pass().topology.pass_number();
    parameters_.resize(model_.parameter_count());
    for_slots([&](Index which, const ParameterSlot& slot) {
      const ConstView<T> given = pass.parameter(which);
      require(given.rows() == slot.rows && given.cols() == slot.cols, step.layer_name(), ": ",
              name_of(layer_), " needs parameter ", which, " as ", slot.rows, " x ", slot.cols);
      std::copy_n(given.data(), given.size(), parameters_.data() + slot.offset);
    });
    // The outer layer may have said that it can do without its input in `backward`.
    const View<T> x = resize_view(input_, pass.rows(), pass.input_width());
    copy_signal(pass.input(), x);
    const Index batch = step.own().signal.pattern != nullptr ? 1 : pass.batch();
    const Signal<T> input{x.data(), x.rows() / batch, x.cols() * batch};
    RunSettings settings = step.pass().settings;
    settings.input_gradient = pass.needs_input_gradient();
    executor_->pass().only_key = pass.key();
    executor_->pass().only_convention = step.node().traits.graph;
    executor_->pass().topology.set_size(model_.program.nodes[0].domain, input.rows);
    executor_->forward(step.bound_graph(), parameters_.data(), {&input, 1}, settings);
  }

  template <class Visit>
  void for_slots(const Visit& visit) const {
    for (Index which = 0; which < std::ssize(model_.slots); ++which) {
      visit(which, model_.slots[which]);
    }
  }

  L layer_;
  ModelData<T> model_;
  std::unique_ptr<Executor<T>> executor_;
  std::vector<T> parameters_;
  std::vector<T> gradient_;
  Buffer<T> input_;
  Index ran_in_ = absent;
};

/// The program of `layer` in `pass`, which lasts from one call to the next.
template <Real T, class L>
NestedProgram<T, L>& as_kernel(L layer, const Pass<T>& pass) {
  using ByType = std::map<std::type_index, std::shared_ptr<void>>;
  const Step<T>& step = step_of(pass);
  if constexpr (requires { layer.width; }) {
    layer.width = pass.output().cols();
  }
  const bool on_nodes = step.node().domain == 0 && step.own().signal.pattern == nullptr;
  const Shape input{Domain::nodes(on_nodes ? "" : "rows"), pass.input_width()};
  std::shared_ptr<void>& all = step.own().nested;
  if (!all) {
    all = std::make_shared<ByType>();
  }
  std::shared_ptr<void>& own = (*static_cast<ByType*>(all.get()))[typeid(L)];
  if (!own || !static_cast<NestedProgram<T, L>*>(own.get())->runs(layer, input)) {
    own = std::make_shared<NestedProgram<T, L>>(layer, input);
  }
  return *static_cast<NestedProgram<T, L>*>(own.get());
}

}  // namespace graphonet::detail

GRAPHONET_COMPILE_CLASS(detail::DeclaredParameters)
