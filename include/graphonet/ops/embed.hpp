#pragma once

#include <cmath>
#include <graphonet/ops/detail/group_loops.hpp>
#include <graphonet/ops/value.hpp>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// The sum, over the columns of X, of the row of the table that each names.
struct Embed {
  static constexpr auto name = "embed";
  std::vector<Index> counts{};

  /// Past this, a `float` does not hold every whole number.
  static constexpr Index max_count = Index{1} << 24;

  Signature check(Shapes inputs) const {
    require_inputs(inputs, 2, 2);
    require(std::ssize(counts) == inputs[0].width, "it has ", counts.size(),
            " counts of categories for ", inputs[0].text());
    Index total = 0;
    for (const Index count : counts) {
      require(count >= 1 && count <= max_count, "a column cannot have ", count,
              " categories; it must have 1 to ", max_count);
      total += count;
    }
    require(inputs[1].domain == fixed_rows(total), "there are ", total,
            " categories, but the table has ", inputs[1].text());
    return {inputs[0].domain, inputs[1].width, {.inputs_read = 1}};
  }

  template <Real T>
  void forward(const Step<T>& step) const {
    const ConstView<T> x = step.input(0);
    const T* const table = step.input(1).data();
    View<T> y = step.output();
    const Index width = y.cols();
    if (step.pass().settings.is_rehearsal) {  // Categories such as x − 1 are then out of range.
      y.setZero();
      return;
    }
    for_rows(x.rows(), x.cols() * (4 + width), [&](Index row) {
      for (Index j = 0, first = 0; j < x.cols(); first += counts[j++]) {
        const T category = x(row, j);
        if (!is_finite(category) || category < 0 || category >= static_cast<T>(counts[j]) ||
            category != std::floor(category)) {
          fail(step.layer_name(), ": column ", j, " holds ", category,
               ", which is not a category from 0 to ", counts[j] - 1);
        }
        copy_row(y.data() + row * width, width, j > 0,
                 table + (first + static_cast<Index>(category)) * width);
      }
    });
  }

  // Categories have no gradient.
  template <Real T>
  void backward(const Step<T>& step) const {
    if (!step.needs_gradient(1)) {
      return;
    }
    const ConstView<T> x = step.input(0);
    const ConstView<T> dy = step.output_gradient();
    Gradient<T> table = step.gradient(1);
    if (!table.add) {
      table.to.setZero();
    }
    const Index width = dy.cols();
    // A thread owns every so many rows of the table, so each sum is taken in order of row.
    const Index pieces = std::min<Index>(thread_count(), piece_count(x.size() * width));
    parallel_tasks(pieces, [&](Index piece) {
      for (Index row = 0; row < x.rows(); ++row) {
        for (Index j = 0, first = 0; j < x.cols(); first += counts[j++]) {
          if (const Index place = first + static_cast<Index>(x(row, j)); place % pieces == piece) {
            copy_row(table.to.data() + place * width, width, true, dy.data() + row * width);
          }
        }
      }
    });
  }
};

}  // namespace detail

/// Looks each column j of `categories` up in its own `counts[j]` rows of `table`, which follow
/// those of the column before, and adds the results. A count is at most 2²⁴. A pass throws, with
/// the value, unless each entry is a whole number from 0 to below its column's count.
template <Real T>
Value<T> embed(const Value<T>& categories, const Value<T>& table, std::vector<Index> counts) {
  return detail::record<T>(detail::Embed{std::move(counts)}, {categories, table});
}

}  // namespace graphonet

GRAPHONET_COMPILE_CLASS(detail::HeldOperation, detail::Embed)
