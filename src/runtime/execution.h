// One runner's instance of a program: its tensors, its plans for the current shapes, and its memory.
#pragma once

#include "runtime/arena_layout.h"
#include "runtime/program.h"

namespace inlay {

// What a runner shares with all its executions, those of branches and loop bodies too.
struct RunContext {
  Heap& heap;
  const Kernels& kernels;
  Parallel parallel;
  bool profiling = false;
};

struct StepProfile {
  const Program::Step* step;
  uint32_t calls;
  uint64_t nanoseconds;
  uint64_t flops;
  uint64_t bytes;
  std::string detail;
};

class Execution final : public Body {
 public:
  Execution(const Program& program, RunContext& context);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  void set_input(size_t index, const Tensor& tensor) override { tensors_[program_.inputs[index]] = tensor; }
  void run() override;
  const Tensor& output(size_t index) const override { return tensors_[program_.outputs[index]]; }

  // Plans and touches memory without computing. Only for a program that is sized by shapes.
  void prepare();
  // Like prepare, but it touches no memory, and the inputs need no data.
  void size_outputs() { make_ready(segments_[0]); }

  // Memory for an output in place of its own buffer, used if the step can and the output fits. Null withdraws it.
  void offer_memory(size_t output, void* data, int64_t capacity) {
    places_[program_.outputs[output]].offered = {data, capacity};
  }
  Buffer& own_buffer(size_t output) { return places_[program_.outputs[output]].buffer; }

  void forget_profile();
  // Adds the steps that have run with profiling since then.
  void report_profile(std::vector<StepProfile>& profile) const;

 private:
  static constexpr ArenaLayout::Block kNoBlock = -1;

  struct Place {
    Buffer buffer;
    struct {
      void* data;
      int64_t capacity;
    } offered{};
    ArenaLayout::Block block = kNoBlock;
    int64_t offset = 0;  // in the arena
    bool held = false;
  };
  struct Step final : DynamicStep {
    Tensor& resize_output(size_t output, const Shape& shape, int64_t kept_bytes) override;
    Body& body(size_t index) override { return *bodies[index]; }

    Execution* execution = nullptr;
    const Program::Step* source = nullptr;
    Operands operands;
    void* state = nullptr;
    int64_t scratch_offset = 0;
    int64_t scratch_bytes = 0;
    // If it is a view of memory that may move between runs, all it does is point there.
    int64_t view_offset = -1;
    std::vector<std::unique_ptr<Execution>> bodies;
    uint32_t calls = 0;
    uint64_t nanoseconds = 0;
    double flops = 0;
    double bytes = 0;
  };
  struct Seen {
    Shape shape;
    Buffer content;
  };
  struct Segment {
    const Program::Segment* source = nullptr;
    bool planned = false;
    std::vector<Seen> seen;  // one per watch
    std::vector<Step*> active;
    Buffer arena;
  };

  // In execution.cpp:
  void make_ready(Segment& segment);
  bool plan_holds(const Segment& segment) const;
  void run_step(Step& step, std::byte* scratch);
  void run_timed(Step& step, std::byte* scratch);
  [[noreturn]] static void rethrow_from(const Step& step, Error& error);

  // In planning.cpp:
  void plan(Segment& segment);
  void plan_step(Segment& segment, Step& step, int32_t index);
  void run_early(Step& step, int64_t scratch_bytes);
  bool place_as_view(Segment& segment, Step& step, int64_t view_offset);
  void place_output(const Step& step, size_t output, InputSet may_overwrite, int32_t index);
  void share_block(ValueId value, ValueId with, int64_t offset);
  void release_finished(const ValueIds& values, int32_t index);

  const Program& program_;
  RunContext& context_;
  std::vector<Tensor> tensors_;
  std::vector<Place> places_;
  std::vector<Tensor*> operands_;
  std::vector<Step> steps_;
  std::vector<Segment> segments_;
  Buffer states_;
  Buffer early_scratch_;
  ArenaLayout layout_;
};

}  // namespace inlay
