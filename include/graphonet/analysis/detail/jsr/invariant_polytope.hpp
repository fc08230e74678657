#pragma once

// After Guglielmi and Protasov: a polytope grows by the images of its vertices under A/γ until none
// sticks out. The joint spectral radius is always at most γ times the largest norm of an image.
// With γ a little above it, the growth ends even where the leading eigenvalue is complex or
// defective, or several products are best.

#include <algorithm>
#include <cmath>
#include <graphonet/analysis/detail/jsr/best_product.hpp>
#include <graphonet/analysis/detail/jsr/polytope_norm.hpp>
#include <graphonet/core/random.hpp>
#include <queue>
#include <utility>
#include <vector>

namespace graphonet::detail::jsr {

inline bool is_nonnegative(const Family& family) {
  return std::ranges::all_of(family.matrices, [](const Square& m) { return m.minCoeff() >= 0; });
}

/// A unit vector in the span of the leading eigenvectors of a product; zero if it is nilpotent.
inline Eigen::VectorXd leading_direction(const Family& family, const Word& word) {
  Product power = multiply(family, word);
  for (int squaring = 0; squaring < 24; ++squaring) {
    power = power.squared();
  }
  const Eigen::VectorXd start = Random(Key{}).normal_matrix<double>(family.size(), 1).cwiseAbs();
  return (power.unit * start).normalized();
}

/// Always adds an image that sticks out far, so it has a bound whenever it is stopped.
class InvariantPolytope {
 public:
  /// `slack` is the share of γ that rounding must stay well below.
  InvariantPolytope(Family family, double rate, double slack, const Word& seed)
      : family_(std::move(family)),
        rate_(rate),
        image_error_((family_.error + rounding(family_.size()) * family_.largest_frobenius_norm()) /
                     rate),
        norm_(
            family_.size(),
            std::clamp(1e2 * static_cast<double>(family_.size()) * image_error_ / slack, 1e-4, 1.),
            is_nonnegative(family_)),
        inside_(1 + slack / 20),
        origins_(family_.size()) {
    norm_.add(leading_direction(family_, seed));
    origins_.emplace_back();
    for (Index vertex = 0; vertex < norm_.count(); ++vertex) {
      for (Index letter = 0; letter < family_.count(); ++letter) {
        outside_.push({infinity, vertex, letter});
      }
    }
  }

  [[nodiscard]] double rate() const { return rate_; }
  [[nodiscard]] bool closed() const { return outside_.empty(); }
  [[nodiscard]] Index count() const { return norm_.count(); }

  /// An upper bound on the joint spectral radius.
  [[nodiscard]] double bound() const { return rate_ * bound_ * (1 + rounding(0)); }

  /// Grows until the count of work reaches `end` or the bound is down to `goal`.
  void advance(double goal, BestProduct& best, Budget& budget, double end) {
    while (!closed() && bound() > goal && budget.before(end)) {
      const double start = budget.spent();
      const Image image = measured(outside_.top(), budget);
      outside_.pop();
      // The norms in the queue date from a smaller polytope, so they are only upper bounds.
      if (image.norm > inside_ && (closed() || 2 * (image.norm - 1) >= outside_.top().norm - 1)) {
        add(image, budget);
        if (credit_ > 0) {
          const double before = budget.spent();
          offer_cycle(best, budget);
          credit_ -= 8 * (budget.spent() - before);
        }
      } else {
        file(image);
      }
      credit_ += budget.spent() - start;
      bound_ = std::min(bound_, std::max(largest_inside_, closed() ? 0 : outside_.top().norm));
    }
  }

 private:
  /// A matrix times a vertex, over γ.
  struct Image {
    double norm = 0;
    Index vertex = -1;
    Index letter = 0;

    friend auto operator<=>(const Image&, const Image&) = default;
  };

  [[nodiscard]] Eigen::VectorXd point(const Image& image) const {
    return family_.matrices[image.letter] * norm_.vertex(image.vertex) / rate_;
  }

  [[nodiscard]] double error(const Image& image) const {
    return image_error_ * norm_.vertex(image.vertex).norm();
  }

  Image measured(Image image, Budget& budget) {
    budget.spend(800);
    image.norm = std::min(image.norm, norm_.above(point(image), error(image), 1, budget));
    return image;
  }

  void file(const Image& image) {
    if (image.norm > inside_) {
      outside_.push(image);
    } else {
      largest_inside_ = std::max(largest_inside_, image.norm);
    }
  }

  void add(const Image& image, Budget& budget) {
    norm_.add(point(image));
    origins_.push_back(image);
    largest_inside_ = std::max(largest_inside_, 1 + norm_.of_error(error(image)));
    for (Index letter = 0; letter < family_.count(); ++letter) {
      file(measured({infinity, norm_.count() - 1, letter}, budget));
    }
  }

  /// The newest vertex lies outside. If an ancestor points the same way, the product that leads
  /// from there may grow faster than the best one known.
  void offer_cycle(BestProduct& best, Budget& budget) const {
    constexpr std::size_t longest = 1000;
    const Eigen::VectorXd newest = norm_.vertex(norm_.count() - 1).normalized();
    Word word;
    std::size_t length = 0;
    double closest = 0;
    for (Image step = origins_.back(); step.vertex >= 0 && word.size() < longest;
         step = origins_[step.vertex]) {
      word.push_back(step.letter);
      const double cosine = std::abs(norm_.vertex(step.vertex).normalized().dot(newest));
      length = cosine > closest ? word.size() : length;
      closest = std::max(closest, cosine);
    }
    const double work = 100 * static_cast<double>(word.size()) +
                        static_cast<double>(length) * Costs(family_.size()).product;
    word.resize(length);
    if (length > 0 && budget.spend(work) &&
        best.is_promising(multiply(family_, word), std::ssize(word), budget)) {
      best.offer(word, family_, budget);
    }
  }

  Family family_;
  double rate_;         ///< γ.
  double image_error_;  ///< Of the image of a unit vector.
  PolytopeNorm norm_;
  double inside_;               ///< An image of up to this norm is not added.
  std::vector<Image> origins_;  ///< What each vertex is the image of.
  std::priority_queue<Image> outside_;
  double largest_inside_ = 0;
  double bound_ = infinity;
  double credit_ = 0;  ///< Keeps the search for products to a small share of the work.
};

}  // namespace graphonet::detail::jsr
