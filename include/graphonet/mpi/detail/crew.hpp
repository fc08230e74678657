#pragma once

#include <functional>
#include <graphonet/mpi/detail/courier.hpp>
#include <graphonet/mpi/train.hpp>
#include <graphonet/tasks/detail/runs.hpp>
#include <utility>
#include <variant>
#include <vector>

// Rank 0 runs the code of `fit`: it alone keeps scores, checkpoints and the best run. Whenever that
// code trains or predicts, it calls on the other ranks, which wait for such orders.
namespace graphonet::detail {

/// A rank's answer to some rows of the output that were asked for.
struct FoundRows {
  std::vector<Index> places{};  ///< Among those that were asked for.
  Matrix<float> values{};
};

/// Every rank has one, and calls `lead` or `serve`.
class Crew {
 public:
  using Finder = std::function<FoundRows(const Vector<float>&, const std::vector<Index>& rows)>;

  /// `find` gives this rank's share of the rows. If `shares_graph`, the job's batches are parts of
  /// one; otherwise each rank draws its own.
  Crew(mpi::Communicator ranks, Finder find, bool shares_graph)
      : ranks_(std::move(ranks)), find_(std::move(find)), shares_graph_(shares_graph) {}

  /// On rank 0: has `job`, which borrows this, train on all ranks.
  void lead(Job& job) const {
    job.train = [this, kind = job.plan.task](const Task& task, Vector<float>& parameters,
                                             const TaskSource& source, const AnySchedule& schedule,
                                             const Adam& adam, TrainOptions<float> options) {
      give({Order::train, options.key});
      options.validate = [this, own = options.validate](const Vector<float>& now) {
        const double cost = own(now);
        dismiss();
        return cost;
      };
      return train_together(kind, task, parameters, source, schedule, adam, options);
    };
  }

  /// On rank 0: those `rows` of the output, from all ranks.
  Matrix<float> predict(Vector<float> parameters, std::vector<Index> rows) const {
    give({Order::run});
    return answer(parameters, rows);
  }

  /// On rank 0: ends the others' innermost `serve`.
  void dismiss() const { give({Order::leave}); }

  /// On the other ranks: follows orders.
  void serve(Job job) const {
    job.train = std::bind_front(&Crew::train_together, this, job.plan.task);
    for (Order order = give({}); order.to != Order::leave; order = give({})) {
      Vector<float> parameters;
      if (std::vector<Index> rows; order.to == Order::run) {
        answer(parameters, rows);
        continue;
      }
      train_job(job, 0, parameters, [&](TrainOptions<float>& options, const Plan&, TaskSource&) {
        options.key = order.key;
        options.validate = [&](const Vector<float>& /*now*/) {
          serve(job);
          return 0.0;
        };
      });
    }
  }

 private:
  struct Order {
    enum : std::uint8_t { leave, train, run } to = leave;
    Key key{};
  };

  /// Returns that of rank 0.
  Order give(Order order) const {
    from_root(ranks_.channel(), order);
    return order;
  }

  Matrix<float> answer(Vector<float>& parameters, std::vector<Index>& rows) const {
    list_from_root(ranks_.channel(), parameters);
    list_from_root(ranks_.channel(), rows);
    FoundRows own = find_(parameters, rows);
    const Index width = ranks_.maximum(own.values.cols());
    Matrix<float> all(ranks_.rank() == 0 ? std::ssize(rows) : 0, width);
    for (int from = 0; from < ranks_.size(); ++from) {
      Courier{ranks_.channel(), from, 0}(own.places, own.values);
      for (Index k = 0; ranks_.rank() == 0 && k < std::ssize(own.places); ++k) {
        all.row(own.places[k]) = own.values.row(k);
      }
    }
    return all;
  }

  /// Each pass through a collection is dealt out, so that it stays one pass.
  void deal_batches(AnySource<float>& source) const {
    source.draw = [this, draw = std::move(source.draw)](BatchSize size, Key key) {
      std::vector<Batch<float>> all = draw(size, key);
      std::vector<Batch<float>> own;
      for (std::size_t k = ranks_.rank(); k < all.size(); k += ranks_.size()) {
        own.push_back(std::move(all[k]));
      }
      return own;
    };
  }

  TrainResult train_together(TaskKind kind, const Task& task, Vector<float>& parameters,
                             const TaskSource& source, const AnySchedule& schedule,
                             const Adam& adam, const TrainOptions<float>& options) const {
    TrainParts<float> parts = std::visit(
        [&](const auto& loss) { return erase_parts<float>(source, schedule, loss, adam); },
        task.loss);
    if (kind == TaskKind::graphs) {
      deal_batches(parts.source);
    } else if (!shares_graph_ && !parts.source.draws_in_parallel) {
      draw_apart(ranks_, parts.source);
    }
    return train_jointly(ranks_, task.model, parameters, std::move(parts), options);
  }

  mpi::Communicator ranks_;
  Finder find_;
  bool shares_graph_;
};

}  // namespace graphonet::detail
