#pragma once

#include <graphonet/train/detail/trainer.hpp>
#include <graphonet/train/optimizers.hpp>
#include <graphonet/train/schedules.hpp>
#include <graphonet/train/source.hpp>
#include <graphonet/train/state.hpp>
#include <type_traits>
#include <utility>

namespace graphonet {
namespace detail {

template <Real T>
TrainResult train_parts(const Model<T>& model, Vector<T>& parameters, TrainParts<T>&& parts,
                        const TrainOptions<T>& options) {
  return Trainer<T>(model, std::move(parts), options).run(parameters);
}

}  // namespace detail

/// Trains on growing graphs. In each epoch `schedule` gives a number of nodes, `source` gives
/// batches on a graph of that size, and `optimizer` takes steps on them. The result has the same
/// bits on any number of threads.
///
/// `parameters` end as those of the best epoch if there is validation, and otherwise as the last;
/// under `average_parameters`, as the average at that time.
/// A run that diverges stops and says so in its result; its last parameters are then the last
/// whose loss was finite. Throws, leaving `parameters` alone, on options or shapes that are wrong.
template <Real T, Source<T> S, Schedule G, Loss<T> L, Optimizer<T> O>
TrainResult train(const Model<T>& model, Vector<T>& parameters, const S& source, const G& schedule,
                  const L& loss, const O& optimizer,
                  const std::type_identity_t<TrainOptions<T>>& options = {}) {
  return detail::train_parts<T>(model, parameters,
                                detail::erase_parts<T>(source, schedule, loss, optimizer), options);
}

/// Trains on the same `batch` in every epoch.
template <Real T, Loss<T> L, Optimizer<T> O>
TrainResult train(const Model<T>& model, Vector<T>& parameters,
                  const std::type_identity_t<Batch<T>>& batch, const L& loss, const O& optimizer,
                  const std::type_identity_t<TrainOptions<T>>& options = {}) {
  return train(model, parameters, detail::FixedSource<T>{&batch}, FixedSize{batch.graph.size()},
               loss, optimizer, options);
}

}  // namespace graphonet

GRAPHONET_COMPILE(detail::train_parts)
