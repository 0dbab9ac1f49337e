// A solver's residuals as a chart.
#pragma once

#include <string>
#include <vector>

namespace inlay::cli {

// SVG, with a logarithmic axis. residuals[i] is that after i iterations.
std::string residual_plot(const std::string& title, const std::vector<double>& residuals, double tolerance);

}  // namespace inlay::cli
