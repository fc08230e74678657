#pragma once

#include <functional>
#include <graphonet/tasks/detail/network.hpp>
#include <graphonet/tasks/detail/recall.hpp>
#include <graphonet/tasks/detail/scores.hpp>
#include <graphonet/tasks/detail/sources.hpp>
#include <memory>
#include <string>

namespace graphonet {

namespace detail {

inline TaskLoss loss_for(const TaskData& data, Index outputs) {
  const bool has_gaps = std::ranges::any_of(
      data.split.train, [&](Index row) { return row_has_nan(data.target, row); });
  if (data.is_regression()) {
    return has_gaps ? TaskLoss(SkipMissing<MeanSquaredError>{}) : MeanSquaredError{};
  }
  if (data.classes() > 0 && outputs > 1) {
    return CrossEntropy{};
  }
  return has_gaps ? TaskLoss(SkipMissing<BinaryCrossEntropy>{}) : BinaryCrossEntropy{};
}

inline void require_fit_for(const Model<float>& model, const TaskData& data) {
  const auto [task, input_width, edge_width, output_width] = data.shape();
  require(model.input_width() == input_width &&
              (model.edge_width() == 0 || model.edge_width() == edge_width),
          "the model takes ", model.input_width(), " features of a node and ", model.edge_width(),
          " of an edge, but the encoded data has ", input_width, " and ", edge_width,
          ", with text as one-hot and less any copy of the label; the option `own_model` is told "
          "these widths");
  const Domain rows = task == TaskKind::nodes   ? Domain::nodes()
                      : task == TaskKind::edges ? Domain::edges()
                      : task == TaskKind::links ? Domain::pairs()
                                                : Domain::graphs();
  require(
      model.output_domain() == rows && (model.output_width() == output_width ||
                                        model.output_width() == std::ssize(data.usage.class_names)),
      "the model gives ", model.output_width(), " output(s) on the ", model.output_domain().text(),
      ", but the labels need ", output_width, " on the ", rows.text());
}

/// `predict`, with one logit for two classes even if `model` gives each its own.
inline RowPredictor with_one_logit(const TaskData& data, const Model<float>& model,
                                   RowPredictor predict) {
  if (data.classes() != 2 || model.output_width() != 2) {
    return predict;
  }
  return [both = std::move(predict)](const Vector<float>& parameters,
                                     const std::vector<Index>& rows) -> Matrix<float> {
    const Matrix<float> logits = both(parameters, rows);
    return logits.col(1) - logits.col(0);
  };
}

/// Has `task` find its outputs, and so its scores, by `predict`.
template <class = void>
void score_by(Task& task, const std::shared_ptr<const TaskData>& data,
              const RowPredictor& predict) {
  task.predict = predict;
  task.validation_score = [=, model = task.model](const Vector<float>& parameters) {
    return data->recall_depth() > 0
               ? recall_of(*data, model, parameters, data->held_out, false)
               : validation_score_of(*data, predict(parameters, data->split.validation));
  };
  task.test_score = [=, model = task.model](const Vector<float>& parameters) {
    const std::vector<Index>& test = data->split.test;
    return test.empty() ? no_label
           : data->recall_depth() > 0
               ? recall_of(*data, model, parameters, data->held_out, true)
               : score_of(*data, data->metric, predict(parameters, test), test);
  };
}

template <class = void>
Task task_of(const std::shared_ptr<const TaskData>& data, const Model<float>& model, Index size) {
  require_fit_for(model, *data);
  const auto runner = std::make_shared<TaskRunner>(data, model, size);
  const std::string goal = data->is_regression() ? "Regression"
                           : data->classes() > 0 ? text(data->classes(), " classes")
                                                 : text(data->target.cols(), " labels");
  Task task{.description = data->task == TaskKind::links
                               ? "Links between the nodes"
                               : text(goal, " on ", data->split.train.size(), " training ",
                                      choice_name(data->task)),
            .size = data->task == TaskKind::links ? data->graph.size() : data->target.rows(),
            .model = model,
            .loss = runner->ranks() ? TargetSoftmax{} : loss_for(*data, model.output_width()),
            .source = std::bind_front(&TaskRunner::source, runner),
            .metric = data->metric,
            .higher_is_better = !data->is_regression(),
            .score_scale = data->is_regression() ? data->target_scaling.deviation.mean() : 1};
  score_by(task, data, with_one_logit(*data, model, std::bind_front(&TaskRunner::predict, runner)));
  return task;
}

}  // namespace detail

/// To learn `data` with the default network of `recipe`. For a collection, `size` is the number of
/// graphs in a batch; 0 chooses.
inline Task make_task(const std::shared_ptr<const TaskData>& data, const Recipe& recipe,
                      Index size = 0) {
  return detail::task_of(data, detail::make_network(recipe, *data), size);
}

/// The same with a model of one's own. Throws unless that suits `data->shape()`.
inline Task make_task(const std::shared_ptr<const TaskData>& data, const Model<float>& model,
                      Index size = 0) {
  return detail::task_of(data, model, size);
}

}  // namespace graphonet

GRAPHONET_COMPILE_ONCE(detail::task_of)
