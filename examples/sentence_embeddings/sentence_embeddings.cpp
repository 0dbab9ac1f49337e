// Prints how alike each pair of sentences is, from -1 to 1.
//
//   sentence_embeddings model.onnx vocab.txt "A man plays a guitar." "Somebody strums an instrument."
//
// The two files are onnx/model.onnx (or model_quantized.onnx) and vocab.txt of Xenova/all-MiniLM-L6-v2 on Hugging Face.
// The tokeniser here is BERT's for ASCII; other text needs a real one.
#include <cctype>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <inlay/inlay.hpp>
#include <numeric>
#include <sstream>
#include <unordered_map>

namespace {

using Vocabulary = std::unordered_map<std::string, std::int64_t>;

Vocabulary read_vocabulary(const char* path) {
  Vocabulary vocabulary;
  std::ifstream file(path);
  std::int64_t id = 0;
  for (std::string line; std::getline(file, line); ++id) vocabulary[line.substr(0, line.find('\r'))] = id;
  if (vocabulary.count("[CLS]") == 0) throw std::runtime_error(std::string(path) + " is not a BERT vocabulary");
  return vocabulary;
}

// The longest known piece first.
std::vector<std::int64_t> pieces_of(const Vocabulary& vocabulary, const std::string& word) {
  std::vector<std::int64_t> pieces;
  for (std::size_t start = 0, end = word.size(); start < word.size();) {
    if (end == start) return {vocabulary.at("[UNK]")};
    const auto found = vocabulary.find((start > 0 ? "##" : "") + word.substr(start, end - start));
    if (found == vocabulary.end()) {
      --end;
    } else {
      pieces.push_back(found->second);
      start = std::exchange(end, word.size());
    }
  }
  return pieces;
}

std::vector<std::int64_t> tokens_of(const Vocabulary& vocabulary, const std::string& sentence) {
  std::stringstream words;
  for (const unsigned char letter : sentence) {
    const char* gap = std::ispunct(letter) != 0 ? " " : "";
    words << gap << static_cast<char>(std::tolower(letter)) << gap;
  }
  std::vector<std::int64_t> tokens{vocabulary.at("[CLS]")};
  for (std::string word; words >> word;) {
    for (const std::int64_t piece : pieces_of(vocabulary, word)) tokens.push_back(piece);
  }
  tokens.push_back(vocabulary.at("[SEP]"));
  return tokens;
}

float dot(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}

// The direction of the mean of the tokens' vectors.
std::vector<float> embed(inlay::Runner& runner, const std::vector<std::int64_t>& tokens) {
  const auto length = static_cast<std::int64_t>(tokens.size());
  const std::vector<std::int64_t> ones(tokens.size(), 1);
  const std::vector<std::int64_t> zeros(tokens.size(), 0);
  runner.set_input("input_ids", tokens, {1, length});
  runner.set_input("attention_mask", ones, {1, length});
  runner.set_input("token_type_ids", zeros, {1, length});
  runner.run();
  const auto hidden = runner.output("last_hidden_state").values<float>();
  std::vector<float> sum(hidden.size() / tokens.size());
  for (std::size_t i = 0; i < hidden.size(); ++i) sum[i % sum.size()] += hidden[i];
  const float norm = std::sqrt(dot(sum, sum));
  for (float& element : sum) element /= norm;
  return sum;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::runtime_error("usage: sentence_embeddings MODEL VOCABULARY SENTENCE...");
  const inlay::Runtime runtime;
  inlay::Runner runner(inlay::Model::load_file(runtime, argv[1]));
  const Vocabulary vocabulary = read_vocabulary(argv[2]);
  std::vector<std::vector<float>> embeddings;
  for (int i = 3; i < argc; ++i) embeddings.push_back(embed(runner, tokens_of(vocabulary, argv[i])));
  for (std::size_t row = 0; row < embeddings.size(); ++row) {
    for (const std::vector<float>& other : embeddings) std::printf("%6.3f ", dot(embeddings[row], other));
    std::printf(" %s\n", argv[3 + row]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
