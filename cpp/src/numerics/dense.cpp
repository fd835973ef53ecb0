#include "numerics/dense.hpp"

// Results must not depend on the caches that Eigen would otherwise size its blocks by.
#define EIGEN_NO_CPUID
#include <Eigen/Cholesky>
#include <cmath>

#include "simd/feature_kernels.hpp"

namespace ensel::fitting {
namespace {

Eigen::Map<Eigen::MatrixXd> as_eigen(Matrix& matrix) {
  const auto size = static_cast<Eigen::Index>(matrix.size());
  return {matrix.entries().data(), size, size};
}

/// Overwrites each column of `right` with its solution.
void solve_in_place(const Matrix& factor, std::span<double> right) {
  if (right.empty()) return;
  const auto size = static_cast<Eigen::Index>(factor.size());
  const Eigen::Map<const Eigen::MatrixXd> lower(factor.entries().data(), size, size);
  Eigen::Map<Eigen::MatrixXd> columns(right.data(), size,
                                      static_cast<Eigen::Index>(right.size()) / size);
  lower.triangularView<Eigen::Lower>().solveInPlace(columns);
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(columns);
}

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
  return simd::kernels<simd::FeatureKernels>().dot(a.data(), b.data(), a.size());
}

Vector plus(Vector a, double factor, std::span<const double> b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

Vector only(std::span<const double> vector, std::span<const size_t> indices) {
  Vector part;
  part.reserve(indices.size());
  for (const size_t i : indices) part.push_back(vector[i]);
  return part;
}

void Matrix::add(double factor, const Matrix& other) {
  entries_ = plus(std::move(entries_), factor, other.entries_);
}

Matrix Matrix::plus_diagonal(std::span<const double> diagonal) const {
  Matrix sum = *this;
  for (size_t i = 0; i < size_; ++i) sum(i, i) += diagonal[i];
  return sum;
}

Matrix Matrix::only(std::span<const size_t> indices) const {
  Matrix part(indices.size());
  for (size_t i = 0; i < indices.size(); ++i) {
    for (size_t j = 0; j < indices.size(); ++j) part(i, j) = (*this)(indices[i], indices[j]);
  }
  return part;
}

Vector Matrix::times(std::span<const double> vector) const {
  Vector product(size_);
  for (size_t i = 0; i < size_; ++i) product[i] = dot(entries().subspan(i * size_, size_), vector);
  return product;
}

Cholesky::Cholesky(const Matrix& matrix) : scales_(matrix.size()), factor_(matrix.size()) {
  const size_t size = matrix.size();
  for (size_t i = 0; i < size; ++i) scales_[i] = matrix(i, i) > 0 ? 1 / std::sqrt(matrix(i, i)) : 0;
  for (int digits = 10; digits >= -4; --digits) {
    const double diagonal = 1 + std::pow(10.0, -digits);
    for (size_t i = 0; i < size; ++i) {
      for (size_t j = 0; j < size; ++j) factor_(i, j) = scales_[i] * matrix(i, j) * scales_[j];
      factor_(i, i) = diagonal;
    }
    auto entries = as_eigen(factor_);
    if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(entries).info() == Eigen::Success) return;
  }
}

Vector Cholesky::solve(Vector right) const {
  for (size_t i = 0; i < right.size(); ++i) right[i] *= scales_[i];
  solve_in_place(factor_, right);
  for (size_t i = 0; i < right.size(); ++i) right[i] *= scales_[i];
  return right;
}

// Row k of `factor_` holds column k of L from the diagonal on.
Vector Cholesky::inverse_diagonal() const {
  const auto& kernels = simd::kernels<simd::FeatureKernels>();
  const size_t size = scales_.size();
  Vector diagonal(size);
  // Row i of the inverse of L is a combination of the rows before it, each no longer than its
  // index.
  Matrix rows(size);
  Vector factors(size);
  for (size_t i = 0; i < size; ++i) {
    double* const row = &rows(i, 0);
    const double inverse = 1 / factor_(i, i);
    for (size_t k = 0; k < i; ++k) factors[k] = -factor_(k, i) * inverse;
    kernels.times_triangle(factors.data(), &rows(0, 0), size, i, row);
    row[i] = inverse;
    kernels.add_squares(1, row, i + 1, diagonal.data());
  }
  for (size_t i = 0; i < size; ++i) diagonal[i] *= scales_[i] * scales_[i];
  return diagonal;
}

Matrix Cholesky::inverse() const {
  Matrix inverse(scales_.size());
  for (size_t i = 0; i < scales_.size(); ++i) inverse(i, i) = scales_[i];
  solve_in_place(factor_, inverse.entries());
  for (size_t i = 0; i < scales_.size(); ++i) {
    for (size_t j = 0; j < scales_.size(); ++j) inverse(i, j) *= scales_[j];
  }
  return inverse;
}

}  // namespace ensel::fitting
