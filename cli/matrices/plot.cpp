#include "matrices/plot.h"

#include <algorithm>
#include <cmath>

#include "support/text.h"
#include "support/unicode.h"

namespace inlay::cli {
namespace {

constexpr double kLeft = 80;
constexpr double kRight = 690;
constexpr double kTop = 44;
constexpr double kBottom = 370;
constexpr std::size_t kMostColumns = 1200;

std::string escaped(const std::string& text) {
  std::string safe;
  const std::string shown = printable(text);
  for (std::string_view rest = shown; !rest.empty();) {
    const char32_t c = take_character(rest).value_or(kReplacementCharacter);
    if (c == '<' || c == '>' || c == '&') {
      safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
    } else {
      append_utf8(safe, c == 0xFFFE || c == 0xFFFF ? kReplacementCharacter : c);  // XML lacks these two
    }
  }
  return safe;
}

std::string point(double x, double y) { return with_decimals(x, 1) + ',' + with_decimals(y, 1) + ' '; }

std::string line(const std::string& points, const std::string& style) {
  return R"(<polyline fill="none" )" + style + " points=\"" + points + "\"/>\n";
}

std::string label(double x, double y, const std::string& anchor, const std::string& text) {
  return "<text x=\"" + with_decimals(x, 1) + "\" y=\"" + with_decimals(y, 1) + "\" text-anchor=\"" + anchor + "\">" +
         text + "</text>\n";
}

// 1, 2 or 5 times a power of ten, for at most eight ticks.
int64_t tick_step(double range) {
  for (int64_t power = 1;; power *= 10) {
    for (const int64_t factor : {1, 2, 5}) {
      if (range <= static_cast<double>(8 * factor * power)) return factor * power;
    }
  }
}

}  // namespace

std::string residual_plot(const std::string& title, const std::vector<double>& residuals, double tolerance) {
  double low = std::log10(tolerance);
  double high = low;
  for (const double residual : residuals) {
    if (residual <= 0 || !std::isfinite(residual)) continue;
    low = std::min(low, std::log10(residual));
    high = std::max(high, std::log10(residual));
  }
  low = std::floor(low - 0.01);
  high = std::ceil(high);
  const double last = std::max(static_cast<double>(residuals.size()) - 1, 1.0);
  const auto x = [&](double iteration) { return std::lerp(kLeft, kRight, iteration / last); };
  const auto y = [&](double power) {
    return std::lerp(kBottom, kTop, std::clamp((power - low) / (high - low), 0.0, 1.0));
  };

  std::string svg =
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 420" font-family="sans-serif" font-size="13">)"
      "\n<rect width=\"720\" height=\"420\" fill=\"white\"/>\n";
  const std::string grid = R"(stroke="#ddd")";
  for (auto power = static_cast<int64_t>(high); power >= static_cast<int64_t>(low); power -= tick_step(high - low)) {
    const double at = y(static_cast<double>(power));
    svg += line(point(kLeft, at) + point(kRight, at), grid) +
           label(kLeft - 8, at + 4, "end", "1e" + std::to_string(power));
  }
  for (int64_t tick = 0; tick <= static_cast<int64_t>(last); tick += tick_step(last)) {
    const double at = x(static_cast<double>(tick));
    svg += line(point(at, kTop) + point(at, kBottom), grid) + label(at, kBottom + 18, "middle", std::to_string(tick));
  }
  const double goal = y(std::log10(tolerance));
  svg += line(point(kLeft, goal) + point(kRight, goal), R"(stroke="#b33" stroke-dasharray="6 4")");
  svg += label(kLeft + 6, goal - 6, "start", "tolerance");

  // A long history is thinned to the extremes of each stretch.
  std::string points;
  const std::size_t stretch = residuals.size() / kMostColumns + 1;
  for (std::size_t first = 0; first < residuals.size(); first += stretch) {
    const double* begin = residuals.data();
    const auto [least, most] = std::minmax_element(begin + first, begin + std::min(first + stretch, residuals.size()));
    for (const double* at : {std::min(least, most), std::max(least, most)}) {
      points += point(x(static_cast<double>(at - begin)), y(std::log10(*at)));
      if (least == most) break;
    }
  }
  svg += line(points, R"(id="residuals" stroke="#16a" stroke-width="1.8")");
  svg += label(kLeft, 26, "start", escaped(title)) + label((kLeft + kRight) / 2, 410, "middle", "iteration");
  return svg + "<g transform=\"rotate(-90)\">" + label(-(kTop + kBottom) / 2, 20, "middle", "relative residual") +
         "</g></svg>\n";
}

}  // namespace inlay::cli
