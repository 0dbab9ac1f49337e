// Prints, for every 32 ms of a stream, how likely it is to be speech. The model is Silero VAD, version 5 or later, and
// the stream is 16-bit mono at 16 kHz:
//
//   ffmpeg -i talk.mp3 -ac 1 -ar 16000 -f s16le - | voice_activity silero_vad.onnx /dev/stdin
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <inlay/inlay.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: voice_activity MODEL SAMPLES");
  std::ifstream stream(argv[2], std::ios::binary);
  if (!stream) throw std::runtime_error(std::string("cannot open ") + argv[2]);

  inlay::RuntimeOptions options;
  options.threads = 1;  // all the work stays on the calling thread
  const inlay::Runtime runtime(options);
  inlay::Runner runner(inlay::Model::load_file(runtime, argv[1]));

  constexpr int kChunk = 512;
  constexpr int kContext = 64;  // the model also sees the end of the chunk before
  const std::array<std::int64_t, 1> rate{16000};
  const std::array<float, 256> first_state{};
  std::array<float, kContext + kChunk> window{};
  runner.set_input("sr", rate, {});
  runner.set_input("input", window, {1, kContext + kChunk});
  runner.set_input("state", first_state, {2, 1, 128});
  // From here on each run reads the state that the one before it left.
  runner.feed_back("stateN", "state");

  std::array<std::int16_t, kChunk> samples{};
  for (double start = 0; stream.read(reinterpret_cast<char*>(samples.data()), sizeof(samples)); start += kChunk) {
    std::copy(window.end() - kContext, window.end(), window.begin());
    std::transform(samples.begin(), samples.end(), window.begin() + kContext,
                   [](float sample) { return sample / 32768; });
    runner.run();
    std::printf("%.3f s  %.4f\n", start / static_cast<double>(rate[0]), runner.output("output").values<float>()[0]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
