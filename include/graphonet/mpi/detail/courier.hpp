#pragma once

#include <graphonet/mpi/detail/channel.hpp>
#include <graphonet/nn/features.hpp>
#include <span>
#include <type_traits>
#include <utility>

namespace graphonet::detail {

/// Copies values of one rank to the same variables on another. All ranks must take part, so that
/// any of them can report a failure.
struct Courier {
  Channel& channel;
  int from = 0;
  int to = 0;

  template <class... Values>
  void operator()(Values&... values) const {
    (carry(values), ...);
  }

 private:
  bool receives() const { return channel.rank() == to && from != to; }

  template <class Value>
  void carry_span(std::span<Value> values) const {
    const auto if_between = [&](int sender, int receiver) {
      return sender == from && receiver == to ? values : std::span<Value>();
    };
    channel.exchange(
        {Errand::partition}, to, [&](int other) { return if_between(channel.rank(), other); },
        [&](int other) { return if_between(other, channel.rank()); });
  }

  /// A plain value, or a list of those.
  template <class Value>
  void carry(Value& value) const {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      carry_span(std::span(&value, 1));
    } else {
      Index size = std::ssize(value);
      carry(size);
      value.resize(size);
      carry_span(std::span(value));
    }
  }

  template <Real T>
  void carry(Matrix<T>& matrix) const {
    Index rows = matrix.rows();
    Index cols = matrix.cols();
    (*this)(rows, cols);
    matrix.resize(rows, cols);
    carry_span(std::span(matrix.data(), matrix.size()));
  }

  template <Real T>
  void carry(Csr<T>& rows) const {
    (*this)(rows.offsets, rows.columns, rows.weights);
  }

  template <Real T>
  void carry(Features<T>& features) const {
    FeatureData<T> received;
    // The others only read theirs.
    auto& data = receives() ? received : const_cast<FeatureData<T>&>(data_of(features));
    (*this)(data.cols, data.is_sparse, data.dense, data.sparse);
    if (receives()) {
      features = data.is_sparse ? Features<T>(to_eigen(data.sparse, data.cols))
                                : Features<T>(std::move(data.dense));
    }
  }
};

}  // namespace graphonet::detail
