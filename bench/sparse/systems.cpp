#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "sparse/contender.h"

namespace bench {
namespace {

void add(System& system, int column, double value) {
  system.columns.push_back(column);
  system.values.push_back(value);
}

void end_row(System& system, std::mt19937& random) {
  system.starts.push_back(static_cast<int>(system.columns.size()));
  system.b.push_back(std::uniform_real_distribution<double>(0, 1)(random));
}

}  // namespace

System poisson(int side) {
  System system{"Poisson"};
  std::mt19937 random(1);
  const int strides[3] = {side * side, side, 1};
  for (int row = 0; row < side * side * side; ++row) {
    for (const int stride : strides) {
      if (row / stride % side > 0) add(system, row - stride, -1);
    }
    add(system, row, 6);
    for (const int stride : {strides[2], strides[1], strides[0]}) {
      if (row / stride % side < side - 1) add(system, row + stride, -1);
    }
    end_row(system, random);
  }
  return system;
}

System unstructured(int points) {
  using Point = std::array<double, 3>;
  System system{"unstructured"};
  std::mt19937 random(2);
  // In units of the radius, which is also the size of the cells by which the points are numbered.
  const int side = static_cast<int>(std::cbrt(points * 4.19 / 14));
  const auto cell = [side](int x, int y, int z) { return (x * side + y) * side + z; };
  const auto cell_of = [&](const Point& p) {
    return cell(static_cast<int>(p[0]), static_cast<int>(p[1]), static_cast<int>(p[2]));
  };
  std::vector<Point> at(points);
  std::vector<int> first(side * side * side + 1);
  for (Point& p : at) {
    for (double& coordinate : p) coordinate = std::uniform_real_distribution<double>(0, side)(random);
    ++first[cell_of(p) + 1];
  }
  for (size_t i = 1; i < first.size(); ++i) first[i] += first[i - 1];
  std::ranges::sort(at, {}, cell_of);

  for (int row = 0; row < points; ++row) {
    const Point& p = at[row];
    const auto low = [&](int axis) { return std::max(static_cast<int>(p[axis]) - 1, 0); };
    const auto high = [&](int axis) { return std::min(static_cast<int>(p[axis]) + 1, side - 1); };
    size_t diagonal = 0;
    double sum = 1e-3;
    for (int x = low(0); x <= high(0); ++x) {
      for (int y = low(1); y <= high(1); ++y) {
        for (int other = first[cell(x, y, low(2))]; other < first[cell(x, y, high(2)) + 1]; ++other) {
          const Point& q = at[other];
          const double weight =
              1.1 - ((p[0] - q[0]) * (p[0] - q[0]) + (p[1] - q[1]) * (p[1] - q[1]) + (p[2] - q[2]) * (p[2] - q[2]));
          if (weight < 0.1) continue;
          if (other == row) diagonal = system.values.size();
          sum += other != row ? weight : 0;
          add(system, other, -weight);
        }
      }
    }
    system.values[diagonal] = sum;
    end_row(system, random);
  }
  return system;
}

}  // namespace bench
