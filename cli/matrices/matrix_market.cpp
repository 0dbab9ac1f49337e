#include "matrices/matrix_market.h"

#include <algorithm>
#include <cmath>

#include "support/failure.h"
#include "support/text.h"
#include "support/unicode.h"

namespace inlay::cli {
namespace {

enum class Symmetry : std::uint8_t { kGeneral, kSymmetric, kSkew };

// The lines that are neither blank nor comments, a word at a time.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  bool next(bool skips_comments = true) {
    while (!rest_.empty()) {
      const auto end = std::find_if(rest_.begin(), rest_.end(), [](char c) { return c == '\n' || c == '\r'; });
      line_ = {rest_.begin(), end};
      rest_.remove_prefix(line_.size());
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
      ++number_;
      skip_blanks();
      if (!line_.empty() && !(skips_comments && line_.front() == '%')) return true;
    }
    return false;
  }

  std::string_view word() {
    const auto end = std::find_if(line_.begin(), line_.end(), [](char c) { return c == ' ' || c == '\t'; });
    const std::string_view taken(line_.begin(), end);
    line_.remove_prefix(taken.size());
    skip_blanks();
    return taken;
  }

  std::uint64_t whole_number(const char* what) {
    const std::string_view text = word();
    if (const auto number = parse_number<std::uint64_t>(without_plus(text))) return *number;
    // numpy.savetxt writes every column as a real number.
    const double real = parse_number<double>(text).value_or(-1);
    if (!(real >= 0 && real < 0x1p53) || real != std::floor(real)) expected(what, text);
    return static_cast<std::uint64_t>(real);
  }

  std::uint32_t index(const char* what, std::uint32_t count) {
    const std::uint64_t number = whole_number(what);
    if (number == 0 || number > count)
      fail(what + (" is " + std::to_string(number)) + ", but must lie between 1 and " + std::to_string(count));
    return static_cast<std::uint32_t>(number - 1);
  }

  double real_number() {
    const std::string_view text = word();
    std::optional<double> number = parse_number<double>(without_plus(text));
    if (!number) number = unusual_number(without_plus(text));
    if (!number)
      expected(text.find(',') != std::string_view::npos ? "a number with a decimal point" : "a number", text);
    if (!std::isfinite(*number)) fail("the value is " + in_quotes(text) + ", but a system needs finite numbers");
    return *number;
  }

  void expect_end() {
    if (!line_.empty() && line_.front() != '%') expected("the end of the line", word());
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw Failure("line " + std::to_string(number_) + ": " + message);
  }
  [[noreturn]] void expected(const std::string& what, std::string_view found) const {
    fail("expected " + what + ", but found " + (found.empty() ? "nothing" : in_quotes(found)));
  }

 private:
  static std::string_view without_plus(std::string_view text) {
    return text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  }

  // Fortran's 1.5D-3, and numbers too small for a double.
  static std::optional<double> unusual_number(std::string_view text) {
    std::string plain = lower_case(text);
    std::replace(plain.begin(), plain.end(), 'd', 'e');
    double number = 0;
    const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
    if (plain.empty() || end != plain.data() + plain.size()) return std::nullopt;
    return error == std::errc() ? number : plain.find("e-") != std::string::npos ? 0 : HUGE_VAL;
  }

  void skip_blanks() { line_.remove_prefix(std::min(line_.find_first_not_of(" \t\x1A"), line_.size())); }

  std::string_view rest_;
  std::string_view line_;
  std::uint64_t number_ = 0;
};

struct Banner {
  bool is_dense;
  bool is_pattern;
  Symmetry symmetry;
};

Banner read_banner(Lines& lines) {
  std::string first = lines.next(false) ? lower_case(lines.word()) : "";
  if (first == "%%" || first == "%") first += lower_case(lines.word());
  if (first != "%%matrixmarket" && first != "%matrixmarket") {
    throw Failure(
        "this is not a Matrix Market file, which starts like '%%MatrixMarket matrix coordinate real general',"
        " nor a .npz from scipy.sparse.save_npz");
  }
  const auto choose = [&](const std::vector<std::string>& choices) {
    const std::string_view word = lines.word();
    const auto found = std::find(choices.begin(), choices.end(), lower_case(word));
    if (lower_case(word) == "complex")
      lines.fail("complex matrices are not supported; write it as a real one of twice the size");
    if (found == choices.end()) lines.expected("one of " + quoted_list(choices), word);
    return *found;
  };
  choose({"matrix"});
  const bool is_dense = choose({"coordinate", "array"}) == "array";
  const bool is_pattern = choose({"real", "integer", "pattern", "double", "unsigned-integer"}) == "pattern";
  const std::string symmetry = choose({"general", "symmetric", "skew-symmetric", "hermitian"});
  if (is_dense && is_pattern) lines.fail("an array cannot be a pattern; it must be real or integer");
  return {is_dense, is_pattern,
          symmetry == "general"          ? Symmetry::kGeneral
          : symmetry == "skew-symmetric" ? Symmetry::kSkew
                                         : Symmetry::kSymmetric};
}

Entries read_text(std::string_view text) {
  Lines lines(text);
  const Banner banner = read_banner(lines);
  if (!lines.next()) throw Failure("the file ends before the line with the matrix's size; copy or save it again");
  const std::uint64_t rows = lines.whole_number("the number of rows");
  Entries entries(rows, lines.whole_number("the number of columns"));
  const bool is_general = banner.symmetry == Symmetry::kGeneral;
  const std::uint32_t skew = banner.symmetry == Symmetry::kSkew ? 1 : 0;
  if (!is_general && entries.rows != entries.columns) lines.fail("a symmetric matrix must be square");
  const std::uint64_t count = !banner.is_dense ? lines.whole_number("the number of entries")
                              : is_general     ? rows * entries.columns
                                               : rows * (rows + 1) / 2 - skew * rows;
  lines.expect_end();

  entries.list.reserve(
      static_cast<std::size_t>(std::min<std::uint64_t>(count, text.size() / 4) * (is_general ? 1 : 2)));
  Entries::Entry entry = {skew, 0, 1};
  for (std::uint64_t done = 0; done < count; ++done) {
    if (!lines.next()) {
      throw Failure("the file ends after " + std::to_string(done) + " of its " + std::to_string(count) +
                    " entries; copy or save it again");
    }
    if (!banner.is_dense) {
      entry.row = lines.index("the row", entries.rows);
      entry.column = lines.index("the column", entries.columns);
    }
    if (!banner.is_pattern) entry.value = lines.real_number();
    lines.expect_end();
    if (skew != 0 && entry.row == entry.column && entry.value != 0)
      lines.fail("a skew-symmetric matrix has a diagonal of zeros");
    if (!banner.is_dense || entry.value != 0) {
      entries.list.push_back(entry);
      if (!is_general && entry.row != entry.column)
        entries.list.push_back({entry.column, entry.row, skew != 0 ? -entry.value : entry.value});
    }
    if (banner.is_dense && ++entry.row == entries.rows) {
      ++entry.column;
      entry.row = is_general ? 0 : entry.column + skew;
    }
  }
  if (lines.next())
    lines.fail("there are more entries than the " + std::to_string(count) + " that the line of sizes gives");
  return entries;
}

}  // namespace

Entries read_matrix_market(std::string_view file) {
  if (file.starts_with(kUtf8Mark)) return read_text(file.substr(kUtf8Mark.size()));
  return is_utf16(file) ? read_text(decoded(file)) : read_text(file);
}

void write_matrix_market(OutputFile& file, std::span<const double> vector) {
  file.write("%%MatrixMarket matrix array real general\n" + std::to_string(vector.size()) + " 1\n");
  for (const double value : vector) {
    char digits[32];
    char* end = std::to_chars(digits, digits + sizeof digits, value).ptr;
    *end++ = '\n';
    file.write({digits, end});
  }
}

}  // namespace inlay::cli
