#pragma once

#include <algorithm>
#include <graphonet/io/detail/json.hpp>
#include <graphonet/io/detail/torch/axis_order.hpp>
#include <graphonet/nn/workspace.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graphonet::detail {

/// What a traced `forward` returns, in the order of PyTorch's tensors, and what it asserts.
template <Real T>
class TracedOutputs {
 public:
  /// `inner` gives, for each output whose rows lie on a later axis, the numbers after that.
  [[gnu::cold]] TracedOutputs(const Json& inner, const Model<T>& model) {
    JsonMembers members(inner, "inner");
    for (const ValueInfo& info : model.outputs()) {
      if (info.name.starts_with("assert ")) {
        assertions_.push_back(info.name);
        continue;
      }
      const Index size = members.get(info.name, info.width);
      require(size > 0 && info.width % size == 0, "the axes of ", shown(info.name),
              " do not fit its width");
      outputs_.push_back({info, size});
    }
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all(outputs_.size());
    std::ranges::transform(outputs_, all.begin(), [](const Output& y) { return y.info.name; });
    return all;
  }

  void reserve(const Capacity& capacity) {
    for (Output& y : outputs_) {
      const Index columns = capacity.batch * y.info.width;
      ensure_size(y.turned, columns > y.inner ? most_rows(y.info.domain, capacity) * columns : 0);
    }
  }

  /// After a pass. Throws where the model's own code would have.
  void require_assertions(const Workspace<T>& workspace) const {
    for (const std::string& name : assertions_) {
      const ConstView<T> truths = workspace.output(name);
      require(std::ranges::count(truths.data(), truths.data() + truths.size(), T{0}) == 0,
              "the inputs fail the model's ", name);
    }
  }

  ConstView<T> get(std::string_view name, const Workspace<T>& workspace) {
    const ConstView<T> y = workspace.output(name);
    const auto output =
        std::ranges::find_if(outputs_, [&](const Output& each) { return each.info.name == name; });
    require(output != outputs_.end(), "the model has no output called '", name, "'");
    const AxisOrder order{y.cols() / output->inner, y.rows(), output->inner};
    return order.to_tensor(y.data(), output->turned);
  }

 private:
  struct Output {
    ValueInfo info;
    Index inner = 1;
    Buffer<T> turned{};
  };

  std::vector<Output> outputs_;
  std::vector<std::string> assertions_;
};

}  // namespace graphonet::detail
