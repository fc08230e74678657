#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <graphonet/data/detail/numpy/npz.hpp>
#include <graphonet/io/traced_model.hpp>
#include <limits>
#include <span>
#include <string>
#include <vector>

// The members of `TracedModel` that read NPZ files, and so need libzip.

namespace graphonet {
namespace detail {

/// Of an array of features, after its shape has been checked.
inline Index signals_in_array(const TracedArgument& input, const std::vector<Index>& shape) {
  const Index signals = input.is_batched && !shape.empty() ? shape[0] : 1;
  const Index rows = input.axis < std::ssize(shape) ? shape[input.axis] : 1;
  const TensorShape later(shape.begin() + std::min(input.axis + 1, std::ssize(shape)), shape.end());
  require(element_count(shape) == signals * rows * input.width &&
              (element_count(later) == input.inner || rows == 0),
          "its shape is ", shape_text(shape), ", but the model takes ", input.width,
          " numbers in each row",
          input.axis > 0 ? text(", with the rows on axis ", input.axis) : "");
  return signals;
}

/// Sets all `inputs` from the arrays of their names.
template <Real T>
[[gnu::cold]] void read_traced_inputs(const NpzArchive& file, TracedInputs<T>& inputs) {
  inputs.clear();
  std::optional<Index> signals;
  const auto read = [&](const TracedArgument& input, const NpyArray& array) {
    const std::vector<Index>& shape = array.shape();
    if (input.takes_reals()) {
      const Index own = signals_in_array(input, shape);
      require(!input.is_batched || own == signals.value_or(own), "its first axis has ", own,
              " places, but that of another input has ", signals.value_or(own));
      signals = input.is_batched ? own : signals;
    } else {
      require(input.width == 1 ? shape.size() <= 1 : shape.size() == 2 && shape[0] == 2,
              "its shape is ", shape_text(shape), "; it must have ",
              input.width == 1 ? "one dimension" : "two rows, of sources and of targets");
    }
    if (input.takes_reals() && array.is_float()) {
      const Vector<double> values = array.column();
      inputs.set_copy(input.name, std::span(values.data(), values.size()));
    } else {
      const std::vector<Index> values = array.integers();
      inputs.set_copy(input.name, std::span(values));
    }
  };
  for (const TracedArgument& input : inputs.all()) {
    if (input.role == ArgumentRole::signals) {  // The file lists it last.
      const Index count = signals.value_or(1);
      inputs.set_copy(input.name, std::span(&count, 1));
    } else if (input.is_needed() || (input.is_one_number() && file.has(input.name))) {
      file.with(input.name, [&](const NpyArray& array) { read(input, array); });
    }
  }
}

/// The largest difference, as a share of the largest of the finite `expected`.
template <Real T>
double gap_from_pytorch(const ConstView<T>& y, const Vector<double>& expected) {
  require(y.size() == expected.size(), "it has ", y.size(), " numbers, but PyTorch gave ",
          expected.size());
  double largest = std::numeric_limits<float>::min();
  double gap = 0;
  Index finite = 0;
  for (Index k = 0; k < y.size(); ++k) {
    if (is_finite(expected[k])) {
      require(is_finite(y.data()[k]), "it is ", y.data()[k], " where PyTorch gave ", expected[k]);
      largest = std::max(largest, std::abs(expected[k]));
      gap = std::max(gap, std::abs(y.data()[k] - expected[k]));
      ++finite;
    } else {
      require(std::isnan(expected[k]) || y.data()[k] == expected[k], "it is ", y.data()[k],
              " where PyTorch gave ", expected[k]);
    }
  }
  require(4 * finite >= y.size(), "only ", finite, " of PyTorch's ", y.size(),
          " numbers are finite, which is too few for a check; export the model again");
  return gap / largest;
}

}  // namespace detail

/// \cond
template <Real T>
[[gnu::cold]] void TracedModel<T>::read_inputs(const std::filesystem::path& npz) {
  detail::read_with(npz, [&](std::string_view bytes) {
    detail::read_traced_inputs(detail::NpzArchive(bytes), state_->inputs);
  });
}

template <Real T>
[[gnu::cold]] double TracedModel<T>::check(const std::filesystem::path& npz) {
  return detail::read_with(npz, [&](std::string_view bytes) {
    const detail::NpzArchive file(bytes);
    const auto numbers = [&](const std::string& key) {
      return file.with(key, [](const detail::NpyArray& array) { return array.column(); });
    };
    detail::read_traced_inputs(file, state_->inputs);
    predict();
    const Vector<double> asked = numbers("expected tolerance");
    detail::require(asked.size() == 1, "it must hold one tolerance");
    const double tolerance = std::min(asked[0], 1e-2);
    double worst = 0;
    for (const std::string& name : output_names()) {
      const Vector<double> expected = numbers("expected " + name);
      const double gap = detail::naming(
          "'" + name + "'", [&] { return detail::gap_from_pytorch(output(name), expected); });
      detail::require(gap <= tolerance, "'", name, "' differs from PyTorch's by ", gap,
                      " of its largest entry; rounding explains ", tolerance);
      worst = std::max(worst, gap);
    }
    return worst;
  });
}
/// \endcond

}  // namespace graphonet

GRAPHONET_COMPILE(detail::read_traced_inputs)
