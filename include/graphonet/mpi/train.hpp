#pragma once

#include <functional>
#include <graphonet/mpi/detail/agreement.hpp>
#include <graphonet/mpi/objective.hpp>
#include <graphonet/train/train.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace graphonet {
namespace detail {

/// Gives each rank other draws from `source`.
template <Real T>
void draw_apart(const mpi::Communicator& ranks, AnySource<T>& source) {
  source.draw = [&ranks, own = std::move(source.draw)](BatchSize size, Key key) {
    return own(size, key_of_rank(ranks, key));
  };
}

/// Makes all ranks take the same number of steps, on graphs of the same size, along one gradient.
template <Real T>
TrainParts<T> joint_parts(const mpi::Communicator& ranks, TrainParts<T> parts) {
  AnySource<T>& source = parts.source;
  if (source.draws_in_parallel) {  // Each draw is one batch, and a sample like any other.
    draw_apart(ranks, source);
  } else {
    source.draw = [&ranks, own = std::move(source.draw)](BatchSize size, Key key) {
      std::vector<Batch<T>> batches = own(size, key);
      batches.resize(ranks.maximum(std::ssize(batches)));
      return batches;
    };
  }
  if (source.cost) {
    const auto sum = [&ranks](Index own) {
      return static_cast<Index>(ranks.sum(static_cast<double>(own)));
    };
    source.cost = [sum, own = std::move(source.cost)](const Batch<T>& batch) {
      return sum(own(batch));
    };
    source.whole_cost = sum(source.whole_cost);
  }
  const auto as_on_root = [&ranks](auto& function) {
    if (function) {
      function = [&ranks, own = std::move(function)](const auto& argument) {
        auto result = own(argument);
        from_root(ranks.channel(), result);
        return result;
      };
    }
  };
  as_on_root(parts.schedule);
  as_on_root(parts.final_size);
  parts.joint_sums = std::bind_front(joint_sums<T>, ranks, parts.loss);
  return parts;
}

/// Makes all ranks start from the same state and stop together, and only one report.
template <Real T>
TrainOptions<T> joint_options(Channel& channel, TrainOptions<T> options) {
  if (options.validate) {
    options.validate = [&channel, own = std::move(options.validate)](const Vector<T>& parameters) {
      double score = own(parameters);
      from_root(channel, score);
      return score;
    };
  }
  options.should_stop = [&channel, own = std::move(options.should_stop)](const TrainState<T>& now) {
    return channel.maximum(own && own(now) ? 1 : 0) > 0;
  };
  if (channel.rank() > 0) {
    options.on_epoch = options.on_step = nullptr;
    options.resume.reset();
  }
  from_root(channel, options.keep_best);
  if (channel.maximum(options.resume ? 1 : 0) > 0) {
    state_from_root(channel, options.resume ? *options.resume : options.resume.emplace());
  }
  return options;
}

template <Real T>
TrainResult train_jointly(const mpi::Communicator& ranks, const Model<T>& model,
                          Vector<T>& parameters, TrainParts<T> parts,
                          const TrainOptions<T>& own_options) {
  Channel& channel = ranks.channel();
  TrainOptions<T> options = joint_options(channel, own_options);
  Trainer<T> trainer(model, joint_parts(ranks, std::move(parts)), options);
  require_root_settings(channel, trainer.settings());
  if (options.resume && channel.rank() > 0) {
    options.resume->settings = trainer.settings();  // Rank 0 compares them with the saved ones.
  }
  list_from_root(channel, parameters);
  return trainer.run(parameters);
}

/// One rank's same batch in every epoch. All ranks have the same settings, however many share a
/// graph or its signals.
template <Real T>
class SharedBatch {
 public:
  /// Collective. `nodes` are those of the whole graph, if it is partitioned.
  SharedBatch(const mpi::Communicator& ranks, const Batch<T>& batch, Index signals, Index nodes)
      : batch_(&batch) {
    const Halo* const halo = own_part_of(batch.graph).halo;
    const std::uint32_t own = halo != nullptr ? fingerprint(batch, signals, halo->first, nodes)
                                              : fingerprint(batch, signals, 0, batch.graph.size());
    sum_ = static_cast<std::uint32_t>(static_cast<std::uint64_t>(ranks.sum(own)));
  }

  Batch<T> operator()(Index /*nodes*/, Key /*key*/) const { return *batch_; }
  Settings settings() const { return {{"fingerprint", std::to_string(sum_)}}; }

 private:
  const Batch<T>* batch_;
  std::uint32_t sum_ = 0;
};

}  // namespace detail

namespace mpi {

/// `graphonet::train` on all ranks at once: each step follows the gradient of the loss over the
/// batches of all of them. These lie on one `PartitionedGraph`, or on whole graphs of each rank's
/// own. A rank with fewer batches than another sits out the rest. `source` gets the same key on
/// every rank, unless it `draws_in_parallel`, as the library's samplers of one graph do: each rank
/// then draws batches of its own. Collective.
///
/// Rank 0 gives the first `parameters`, `resume` and `keep_best`, and it alone calls `on_epoch`
/// and `on_step`.
/// All ranks call `schedule`, `validate` and `should_stop`, which may therefore be collective: the
/// size and the score are those of rank 0, and any rank can stop the run. All end with the same
/// parameters. If any rank throws, or their settings differ, all throw and leave `parameters`
/// alone.
template <Real T, Source<T> S, Schedule G, Loss<T> L, Optimizer<T> O>
TrainResult train(const Communicator& ranks, const Model<T>& model, Vector<T>& parameters,
                  const S& source, const G& schedule, const L& loss, const O& optimizer,
                  const std::type_identity_t<TrainOptions<T>>& options = {}) {
  Vector<T> trained;
  TrainResult result = ranks.together([&] {
    trained = parameters;
    return detail::train_jointly(
        ranks, model, trained, detail::erase_parts<T>(source, schedule, loss, optimizer), options);
  });
  parameters = std::move(trained);
  return result;
}

/// Trains on this rank's same `batch` in every epoch. The size in the history is that of the whole
/// partitioned graph, or else of the largest.
template <Real T, Loss<T> L, Optimizer<T> O>
TrainResult train(const Communicator& ranks, const Model<T>& model, Vector<T>& parameters,
                  const std::type_identity_t<Batch<T>>& batch, const L& loss, const O& optimizer,
                  const std::type_identity_t<TrainOptions<T>>& options = {}) {
  const Index own = batch.graph.size();
  const Index nodes = detail::is_partitioned(batch.graph)
                          ? static_cast<Index>(ranks.sum(static_cast<double>(own)))
                          : ranks.maximum(own);
  const auto source = ranks.together([&] {
    return detail::SharedBatch<T>(ranks, batch, batch.input.cols() / model.input_width(), nodes);
  });
  return mpi::train(ranks, model, parameters, source, FixedSize{nodes}, loss, optimizer, options);
}

}  // namespace mpi
}  // namespace graphonet
