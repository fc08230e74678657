#pragma once

#include <graphonet/io/detail/model_files/field_archive.hpp>
#include <graphonet/ops/aggregate.hpp>
#include <graphonet/ops/arithmetic.hpp>
#include <graphonet/ops/batch_norm.hpp>
#include <graphonet/ops/columns.hpp>
#include <graphonet/ops/dropout.hpp>
#include <graphonet/ops/elementwise.hpp>
#include <graphonet/ops/embed.hpp>
#include <graphonet/ops/gather.hpp>
#include <graphonet/ops/layer_norm.hpp>
#include <graphonet/ops/linear.hpp>
#include <graphonet/ops/rearrange.hpp>
#include <graphonet/ops/reduce.hpp>
#include <graphonet/ops/shift.hpp>
#include <graphonet/ops/softmax.hpp>
#include <tuple>

// The operations that files can hold, each under its `name`. To add one, list it here with its
// fields. Files hold all of these names, so none may change.

namespace graphonet::detail {

using KnownOperations =
    std::tuple<LinearMap, Arithmetic, Concat, Slice, RowReduction, RowDot, Gather, EdgeWeights,
               Aggregate, GroupSoftmax, GraphShift, Embed, RowNorm, ColumnNorm, DropEntries,
               Elementwise<Affine>, Elementwise<Power>, Elementwise<AtLeast>, Elementwise<Exp>,
               Elementwise<Log>, Elementwise<Sqrt>, Elementwise<Abs>, Elementwise<Sin>,
               Elementwise<Cos>, Rearrange, Repeat>;

template <class Empty>
  requires std::is_empty_v<Empty>
void archive_operation(FieldArchive& /*field*/, Empty& /*operation*/) {}

inline void archive_operation(FieldArchive& field, Arithmetic& operation) {
  auto& [kind, heads] = operation;
  field("operator", kind)("heads", heads);
}

inline void archive_operation(FieldArchive& field, Slice& operation) {
  auto& [first, count] = operation;
  field("first", first)("count", count);
}

inline void archive_operation(FieldArchive& field, Rearrange& operation) {
  auto& [first, extents, strides, rows] = operation;
  field("first", first)("extents", extents)("strides", strides)("rows", rows);
}

inline void archive_operation(FieldArchive& field, Repeat& operation) {
  auto& [rows] = operation;
  field("domain", rows);
}

inline void archive_operation(FieldArchive& field, RowReduction& operation) {
  auto& [aggregation, heads, across] = operation;
  field("aggregation", aggregation)("heads", heads)("across", across);
}

inline void archive_operation(FieldArchive& field, RowDot& operation) {
  auto& [heads] = operation;
  field("heads", heads);
}

inline void archive_operation(FieldArchive& field, Gather& operation) {
  auto& [relation, rows] = operation;
  field("relation", relation)("domain", rows);
}

inline void archive_operation(FieldArchive& field, Aggregate& operation) {
  auto& [relation, aggregation] = operation;
  field("relation", relation)("aggregation", aggregation);
}

inline void archive_operation(FieldArchive& field, GroupSoftmax& operation) {
  auto& [relation] = operation;
  field("relation", relation);
}

inline void archive_operation(FieldArchive& field, GraphShift& operation) {
  auto& [convention] = operation;
  field("convention", convention);
}

inline void archive_operation(FieldArchive& field, Embed& operation) {
  auto& [counts] = operation;
  field("counts", counts);
}

inline void archive_operation(FieldArchive& field, RowNorm& operation) {
  auto& [epsilon] = operation;
  field("epsilon", epsilon);
}

inline void archive_operation(FieldArchive& field, ColumnNorm& operation) {
  auto& [epsilon, momentum] = operation;
  field("epsilon", epsilon)("momentum", momentum);
}

inline void archive_operation(FieldArchive& field, DropEntries& operation) {
  auto& [rate] = operation;
  field("rate", rate);
}

inline void archive_operation(FieldArchive& field, Affine& function) {
  auto& [scale, offset] = function;
  field("scale", scale)("offset", offset);
}

inline void archive_operation(FieldArchive& field, Power& function) {
  auto& [exponent] = function;
  field("exponent", exponent);
}

inline void archive_operation(FieldArchive& field, AtLeast& function) {
  auto& [floor] = function;
  field("floor", floor);
}

template <class Function>
void archive_operation(FieldArchive& field, Elementwise<Function>& operation) {
  archive_operation(field, operation.function);
}

inline void archive_parameter(FieldArchive field, ParameterShape& shape) {
  auto& [name, rows, cols, spread, center, trained] = shape;
  field("name", name)("rows", rows)("cols", cols);
  field("spread", spread)("center", center)("trained", trained);
}

}  // namespace graphonet::detail
