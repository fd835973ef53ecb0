#include "fitting/net_basis.hpp"

#include "support/indices.hpp"

namespace ensel::fitting {

NetBasis::NetBasis(const Matrix& hessian, size_t n_first)
    : slopes_(n_first, Vector(hessian.size())) {
  // A first feature that barely varies, such as a constant among classes, explains nothing.
  double trace = 0;
  for (size_t i = 0; i < n_first; ++i) trace += hessian(i, i);
  const Cholesky first(
      hessian.only(indices_below(n_first)).plus_diagonal(Vector(n_first, 1e-4 * trace)));
  const Matrix inverse = first.inverse();
  for (size_t f = n_first; f < hessian.size(); ++f) {
    const Vector slopes = inverse.times(hessian.entries().subspan(f * hessian.size(), n_first));
    for (size_t i = 0; i < n_first; ++i) slopes_[i][f] = slopes[i];
  }
}

Vector NetBasis::coefficients(Vector net) const {
  for (size_t i = 0; i < slopes_.size(); ++i) net[i] -= dot(slopes_[i], net);
  return net;
}

Vector NetBasis::gradient(Vector of_design) const {
  for (size_t i = 0; i < slopes_.size(); ++i) {
    const double own = of_design[i];
    of_design = plus(std::move(of_design), -own, slopes_[i]);
  }
  return of_design;
}

Matrix NetBasis::hessian(Matrix matrix) const {
  const size_t size = matrix.size();
  for (size_t i = 0; i < slopes_.size(); ++i) {
    for (size_t f = 0; f < size; ++f) {
      const double own = matrix(f, i);
      for (size_t g = 0; g < size; ++g) matrix(f, g) -= own * slopes_[i][g];
    }
    for (size_t f = slopes_.size(); f < size; ++f) {
      for (size_t g = 0; g < size; ++g) matrix(f, g) -= slopes_[i][f] * matrix(i, g);
    }
  }
  return matrix;
}

}  // namespace ensel::fitting
