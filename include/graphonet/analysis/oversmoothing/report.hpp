#pragma once

#include <array>
#include <graphonet/analysis/oversmoothing/findings.hpp>
#include <graphonet/analysis/oversmoothing/split.hpp>
#include <graphonet/analysis/smoothness.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graphonet {

/// What `report_oversmoothing` spends time and memory on. `OversmoothingReport::cut_short` names
/// all that these left out.
struct OversmoothingOptions {
  /// A signal with more nodes and more features than this gets NaN for its two ranks, whose time
  /// is cubic. Bags of words are that wide.
  Index max_rank_width = 512;
  /// For the graph's bound in each layer, which is 1 where Lanczos does not converge.
  IterationOptions contraction{.max_iterations = 100};
  /// How many entries of the graph Lanczos may visit for λ, and as many again for the bounds of all
  /// layers together. With 0, a report has neither `mixing` nor `split`.
  Index eigenvalue_budget = 500'000'000;
  /// `split` and `gradient_norms` need every layer's output at once, and are left out if those take
  /// more bytes than this. So are the measures that need a sparse input to be made dense.
  Index max_held_bytes = 1'500'000'000;
};

/// How many decades μ lost to each kind of operation: the sum of log₁₀(μ before / μ after) over
/// those operations. Growth is negative.
struct DecadesLost {
  double weights = 0;     ///< Products with learnt matrices, and factors.
  double graph = 0;       ///< Taking the neighbours' features, weighing them and combining them.
  double activation = 0;  ///< Functions of single entries, and gates.
  double norm = 0;        ///< Layer, batch, graph and pair norms.
  double skip = 0;        ///< Adding or appending an earlier signal.

  /// All five together.
  [[nodiscard]] double total() const { return weights + graph + activation + norm + skip; }
};

/// What has gone wrong, if anything. Each number is the entry of `OversmoothingReport::layers` from
/// which on it holds up to the last.
struct OversmoothingVerdict {
  std::optional<Index>
      shrinks_from{};  ///< ‖X‖ is below a hundredth of what it was in entries 0 and 1.
  std::optional<Index> grows_from{};   ///< ‖X‖ is above a hundred times that, or overflows.
  std::optional<Index> agrees_from{};  ///< μ/‖X‖ is below 0.1.
  /// The effective rank is below 2. Signals of fewer than 4 features are passed over.
  std::optional<Index> loses_rank_from{};
  std::string text{};  ///< The same in sentences, with the main cause and what to try.
};

/// What one forward pass shows of a network's oversmoothing. A layer here is a block: one exchange
/// between neighbours, with the weights, norm, activation and skip connection around it. A
/// classifier or a pooling at the end is left out.
struct OversmoothingReport {
  /// The measures of the input, then of each layer's output.
  std::vector<Smoothness> layers{};
  /// The first entry that overflowed, if one did. `layers` ends before it.
  std::optional<Index> overflow_layer{};
  DecayFit fit{};  ///< Of `layers`.
  /// Of the graph with the loops and weights that the first layer sees. Empty if that is directed,
  /// or has a weight that is not positive.
  std::optional<WalkMixing> mixing{};
  /// A1 to A4: that graph is connected and not bipartite; attention scores are continuous; the
  /// products of |W| grow no larger in the second half of the layers; 0 ≤ σ(x)/x ≤ 1.
  std::array<OversmoothingFinding, 4> assumptions{};
  /// The least weight that any head or random walk gave an edge. Empty if no layer is either.
  std::optional<double> epsilon{};
  /// The split with a certificate. Empty unless every layer has one head or is a random-walk `Gcn`,
  /// with no skips or norms.
  std::optional<DecaySplit> split{};
  std::string why_no_split{};  ///< Empty if there is a split.

  /// The decay by cause, for any model. It is measured, and bounds nothing. Its `total()` is
  /// log₁₀(`start` / the last μ).
  DecadesLost decades{};
  std::vector<DecadesLost> decades_by_layer{};  ///< Entry t leads from `layers[t]` to the next.
  double start = 0;  ///< μ of the input or, if all its rows are equal, the first μ that is not 0.
  /// For each layer, the length of the loss's gradient by its parameters; NaN if it has none but
  /// those of an earlier layer. Empty without a loss.
  std::vector<double> gradient_norms{};
  OversmoothingVerdict verdict{};        ///< Read off the measures.
  std::vector<std::string> cut_short{};  ///< A sentence for each thing that the options limited.
};

}  // namespace graphonet
