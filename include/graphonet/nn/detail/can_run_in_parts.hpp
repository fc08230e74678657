#pragma once

#include <algorithm>
#include <graphonet/nn/detail/runner.hpp>

namespace graphonet::detail {

/// Whether `model` reads only one signal on the nodes and edges of one graph, and the ends of the
/// pairs that its output lies on; and whether `whole`, whose graph stores its rows, has all that.
/// If not, a pass on the whole graph will say what is wrong.
template <Real T>
[[gnu::cold]] bool can_run_in_parts(const Model<T>& model, const Batch<T>& whole) {
  const Csr<T>& graph = *stored_rows(whole.graph);
  const Program& program = data_of(model).program;
  const Domain answers = model.output_domain();
  const bool on_pairs = answers == Domain::pairs(answers.name);
  const auto asked = on_pairs ? whole.pairs.find(answers.name) : whole.pairs.end();
  const auto has_ends = [&](Pair pair) {
    return std::min(pair.source, pair.target) >= 0 &&
           std::max(pair.source, pair.target) < graph.rows();
  };
  if (on_pairs && (asked == whole.pairs.end() || !std::ranges::all_of(asked->second, has_ends))) {
    return false;
  }
  const auto is_given = [&](const ValueInfo& input) {
    const Features<T>* const x = input_called(whole, data_of(model).program, input.name);
    const Index rows = input.domain == Domain::nodes()       ? graph.rows()
                       : input.domain == Domain::edges()     ? listed_count(graph)
                       : on_pairs && input.domain == answers ? std::ssize(asked->second)
                                                             : absent;
    return x != nullptr && x->rows() == rows && x->cols() == input.width;
  };
  const auto is_plain = [&](const Domain& rows) {
    return rows.kind == DomainKind::pairs ? on_pairs && rows == answers : rows.name.empty();
  };
  const auto can_cut = [&](const Record& record) {
    const Index from = record.map != absent ? program.maps[record.map].from : record.domain;
    const bool reads_ends = record.kind == "gather" && record.link <= Link::target;
    return record.kind != "gradient" && (program.domains[from].kind != DomainKind::pairs ||
                                         record.reach <= Reach::row || reads_ends);
  };
  return signals_in(whole, model) == 1 && std::ranges::all_of(program.domains, is_plain) &&
         std::ranges::all_of(program.records, can_cut) &&
         std::ranges::all_of(model.inputs(), is_given);
}

}  // namespace graphonet::detail
