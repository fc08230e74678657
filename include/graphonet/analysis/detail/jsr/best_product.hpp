#pragma once

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/radius.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace graphonet::detail::jsr {

/// The lower bound: the product of fastest proven growth among those that it is offered.
class BestProduct {
 public:
  /// A product must be better by the share `margin` to replace another, so that of equals the first
  /// and shortest stays.
  BestProduct(Family original, double margin)
      : original_(std::move(original)), costs_(original_.size()), margin_(margin) {
    for (Index letter = 0; letter < original_.count(); ++letter) {
      keep({letter}, radius_below_by_trace(original_.matrices[letter], original_.error));
    }
  }

  [[nodiscard]] double growth() const { return growth_; }
  [[nodiscard]] const Word& word() const { return word_; }

  /// Whether `product` seems to beat the best. ‖P^{2ʲ}‖^{2⁻ʲ} falls to ρ(P), so most products
  /// are out after a squaring or two.
  bool is_promising(const Product& product, Index length, Budget& budget) const {
    constexpr int squarings = 40;
    double to_beat = static_cast<double>(length) * (std::log(growth_) + margin_);
    if (product.log_norm <= to_beat) {
      return false;
    }
    Product power = product;
    for (int j = 0; j < squarings && budget.spend(costs_.product); ++j) {
      power = power.squared();
      to_beat *= 2;
      if (power.log_norm <= to_beat) {
        return false;
      }
    }
    return !budget.exhausted();
  }

  /// Proves what it can of `word`, in the original basis and in that of `similar`: the first has
  /// exact entries, and the second is better conditioned.
  void offer(const Word& word, const Family& similar, Budget& budget) {
    const double work = costs_.schur + static_cast<double>(word.size()) * costs_.precise_product;
    for (const Family* family : {&std::as_const(original_), &similar}) {
      if (budget.spend(work)) {
        keep(word, growth_below(*family, word));
      }
    }
  }

 private:
  void keep(const Word& word, double growth) {
    if (growth > growth_ * (word == word_ ? 1 : 1 + margin_ / 2)) {
      growth_ = growth;
      word_ = word;
    }
  }

  Family original_;
  Costs costs_;
  double margin_;
  double growth_ = 0;
  Word word_{0};
};

/// Offers `best` the products of up to `depth` factors that a beam search meets, which keeps the
/// `width` of largest norm at each length. It gives up when the count of work reaches `end`.
inline void search_beam(const Family& family, Index width, Index depth, BestProduct& best,
                        Budget& budget, double end) {
  struct Candidate {
    double log_norm;
    Index parent;
    Index letter;
  };
  const Costs costs(family.size());
  WordTree words;
  std::vector<std::pair<Product, Index>> beam{{Product::identity(family.size()), WordTree::empty}};
  for (Index length = 1; length <= depth && !beam.empty() && budget.before(end); ++length) {
    std::vector<Candidate> candidates;
    for (Index parent = 0; parent < std::ssize(beam); ++parent) {
      for (Index letter = 0; letter < family.count() && budget.spend(100 + costs.product);
           ++letter) {
        const Product product = beam[parent].first.times(family.matrices[letter]);
        if (best.is_promising(product, length, budget)) {
          best.offer(words.spell(words.append(beam[parent].second, letter)), family, budget);
        }
        candidates.push_back({product.log_norm, parent, letter});
      }
    }
    std::ranges::sort(candidates, {}, [](const Candidate& c) {
      return std::tuple(-c.log_norm, c.parent, c.letter);
    });
    std::vector<std::pair<Product, Index>> next;
    for (const auto& [log_norm, parent, letter] : candidates) {
      if (std::ssize(next) == width || log_norm == -infinity || !budget.spend(costs.product)) {
        break;
      }
      Product product = beam[parent].first.times(family.matrices[letter]);
      // Matrices that commute would fill the beam with copies of one product.
      if (next.empty() || !product.unit.isApprox(next.back().first.unit)) {
        next.emplace_back(std::move(product), words.append(beam[parent].second, letter));
      }
    }
    beam = std::move(next);
  }
}

}  // namespace graphonet::detail::jsr
