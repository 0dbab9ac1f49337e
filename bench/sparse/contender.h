// What the sparse benchmark asks of Inlay and of each peer.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace bench {

struct System {
  std::string name;
  std::vector<int> starts = {0};
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> b;

  [[nodiscard]] int rows() const { return static_cast<int>(starts.size()) - 1; }
};

// The seven-point stencil on a cube.
System poisson(int side);
// A graph's Laplacian: random points in a cube, each joined to those near it, about 14.
System unstructured(int points);

class Contender {
 public:
  virtual ~Contender() = default;
  // Runs exactly this many iterations of Jacobi-CG from zero, and waits for them.
  virtual void iterate(int iterations) = 0;
  virtual std::vector<double> solution() = 0;
};

std::unique_ptr<Contender> eigen(const System& system);
std::unique_ptr<Contender> viennacl(const System& system, bool on_opencl);

}  // namespace bench
