#include "cases.hpp"

#include <cmath>
#include <random>

#include "plan/integers.hpp"

namespace grism::bench {
namespace {

class Lengths {
 public:
  explicit Lengths(std::uint64_t seed) : random_(seed) {}

  /// With no factor above 7.
  std::size_t smooth(double least, double most) {
    std::size_t length = any(least, most);
    while (plan::largest_prime_factor(length) > 7) ++length;
    return length;
  }
  std::size_t prime(double least, double most) {
    std::size_t length = any(least, most);
    while (plan::largest_prime_factor(length) != length) ++length;
    return length;
  }

 private:
  /// Every octave is as likely as any other.
  std::size_t any(double least, double most) {
    return least * std::pow(most / least, random_() * 0x1p-64);
  }

  std::mt19937_64 random_;
};

}  // namespace

std::vector<timing::Case> random_cases(std::size_t count, std::uint64_t seed) {
  Lengths draw(seed);
  std::vector<timing::Case> cases;
  while (cases.size() < count) {
    cases.push_back({.shape = {draw.smooth(16, 1e6)}});
    cases.push_back({.shape = {draw.prime(17, 1e5)}});
    cases.push_back({.real = true, .shape = {draw.smooth(32, 1e6)}});
    cases.push_back({.shape = {draw.smooth(32, 4096), draw.smooth(32, 4096)}});
    cases.push_back({.shape = {draw.smooth(16, 256), draw.smooth(16, 256), draw.smooth(16, 256)}});
  }
  cases.resize(count);
  return cases;
}

std::vector<timing::Case> variants_of(const timing::Case& transform) {
  std::vector<timing::Case> variants(2, transform);
  variants[0].inverse = !transform.inverse;
  variants[1].in_place = !transform.in_place;
  return variants;
}

}  // namespace grism::bench
