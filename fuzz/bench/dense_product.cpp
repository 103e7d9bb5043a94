#include "fuzz/bench/dense_product.h"

#include <Eigen/Core>
#include <algorithm>
#include <chrono>

#include "reference/operands.h"

namespace wavefuzz {

void fill_prototype_product(Images images, Source source) {
  const Operand a(images[0], Operand::Side::kLeft, 0, ProductFamily::kPrototypes, source.fork(0));
  const Operand b(images[1], Operand::Side::kRight, 0, ProductFamily::kPrototypes, source.fork(1));
  const Eigen::MatrixXf sums = b.read().transpose() * a.read();
  std::vector<float> row(b.copies().size());
  for (int64_t i = 0; const Operand::Copy left : a.copies()) {
    std::ranges::transform(b.copies(), row.begin(), [&](Operand::Copy right) {
      return sums(right.index, left.index) * static_cast<float>(left.sign * right.sign);
    });
    encode(images[2].spec.dtype, row, images[2].row_after(i++));
  }
}

double dense_product_seconds(int size) {
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(size, size);
  const Eigen::MatrixXd b = Eigen::MatrixXd::Random(size, size);
  Eigen::MatrixXd c = Eigen::MatrixXd::Zero(size, size);
  const auto started = std::chrono::steady_clock::now();
  c.noalias() = a * b;
  asm volatile("" : : "r"(c.data()) : "memory");
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

}  // namespace wavefuzz
