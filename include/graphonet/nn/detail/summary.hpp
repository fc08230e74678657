#pragma once

#include <algorithm>
#include <array>
#include <graphonet/nn/detail/model_data.hpp>
#include <string>
#include <vector>

namespace graphonet::detail {

/// The domain of `value` as its user thinks of it.
inline Domain shown_domain(const Program& program, Index value) {
  const Domain& rows = program.domain_of(value);
  return rows.kind == DomainKind::listed_edges ? as_stored(rows) : rows;
}

template <Real T>
[[gnu::cold]] std::string summary_of(const ModelData<T>& model) {
  const Network& program = model.program;
  using Row = std::array<std::string, 5>;
  std::vector<Row> rows{{"layer", "name", "rows", "width", "parameters"}};
  const auto add = [&](std::string layer, std::string name, Index value, std::string count) {
    rows.push_back({std::move(layer), std::move(name), shown_domain(program, value).text(),
                    std::to_string(program[value].width), std::move(count)});
  };
  for (const NamedValue& input : program.inputs) {
    add("in", input.name, input.value, "");
  }
  Index untrained = 0;
  for (Index layer = 0; layer < model.depth(); ++layer) {
    Index count = 0;
    for (const ParameterShape& shape : model.infos[layer].parameters) {
      count += shape.rows * shape.cols;
      untrained += shape.trained ? 0 : shape.rows * shape.cols;
    }
    add(std::to_string(layer), model.infos[layer].type, program.layers[layer].output,
        std::to_string(count));
  }
  for (const NamedValue& output : program.outputs) {
    add("out", output.name, output.value, "");
  }
  std::array<std::size_t, 5> widths{};
  for (const Row& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      widths[j] = std::max(widths[j], row[j].size());
    }
  }
  std::string table;
  for (const Row& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string gap(widths[j] - row[j].size(), ' ');
      table += text(j < 3 ? row[j] + gap : gap + row[j], "  ");
    }
    table.erase(table.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text(table, model.parameter_count(), " parameters",
              untrained > 0 ? text(", of which ", untrained, " are not trained") : "", "\n");
}

}  // namespace graphonet::detail
