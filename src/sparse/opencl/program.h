// The device's side of backend.h, in OpenCL C 1.2. A vector that a pass lacks is a null pointer.
#pragma once

namespace inlay::sparse {

constexpr const char* kProgramSource = R"cl(
#if IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double4 real4;
typedef double8 real8;
#else
typedef float real;
typedef float4 real4;
typedef float8 real8;
#endif

#define GROUPED __attribute__((reqd_work_group_size(GROUP, 1, 1)))

enum { RUNNING, REACHED, BROKEN };
enum { STAY, MOVE, SAVE_AND_MOVE };

real coefficient(global const real* slots, real factor, int4 at, int is_rooted) {
  const real value = slots[at.s0] / slots[at.s2] * (slots[at.s1] / slots[at.s3]);
  return factor * (is_rooted ? sqrt(value) : value);
}

// Leaves the sum of each `width` neighbours in the first of them.
void add_up(local real* shared, uint width) {
  const uint item = get_local_id(0);
  for (uint half_width = width / 2; half_width > 0; half_width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if ((item & (width - 1)) < half_width) shared[item] += shared[item + half_width];
  }
}

#define MATRIX global const uint* starts, global const uint* columns, global const real* values

real row_product(MATRIX, global const real* x, uint row, uint lane, uint lanes) {
  real sum = 0;
  for (size_t k = starts[row] + (size_t)lane, end = starts[row + 1]; k < end; k += lanes) sum += values[k] * x[columns[k]];
  return sum;
}

// Ogita, Rump and Oishi's dot product, which carries its rounding errors along.
real precise_row(MATRIX, global const real* x, uint row, real factor, real sum) {
#pragma OPENCL FP_CONTRACT OFF
  real lost = 0;
  for (uint k = starts[row]; k < starts[row + 1]; ++k) {
    const real value = factor * values[k];
    const real term = value * x[columns[k]];
    const real next = sum + term;
    const real taken = next - sum;
    lost += fma(value, x[columns[k]], -term) + ((sum - (next - taken)) + (term - taken));
    sum = next;
  }
  return sum + lost;
}

#define ONE(vector) (vector)[i]
#define PUT_ONE(vector, value) (vector)[i] = (value)
#define EIGHT(vector) vload8(0, (vector) + i)
#define PUT_EIGHT(vector, value) vstore8(value, 0, (vector) + i)

// Finishes the element or elements at i, given the first term.
#define COMBINE(result, GET, PUT, squares, products) {  \
    if (second) result += f1 * GET(second);             \
    if (scale) result *= GET(scale);                    \
    if (third) result += f2 * GET(third);               \
    if (saves) PUT(best, GET(out));                     \
    if (out) PUT(out, result);                          \
    squares += result * result;                         \
    if (weights) result *= GET(weights);                \
    if (partner) products += result * GET(partner);     \
  }

// `at` has four slots for each term, then the terms that take a root, the items for each row, and whether to be precise.
kernel GROUPED void pass(global real* slots, global real* sums, uint length, int16 at, real4 factors, MATRIX,
                         global const real* first, global const real* second, global const real* third,
                         global const real* scale, global real* out, global const real* partner,
                         global const real* weights, global real* best) {
  const real f0 = coefficient(slots, factors.s0, at.s0123, at.sc & 1);
  const real f1 = coefficient(slots, factors.s1, at.s4567, at.sc & 2);
  const real f2 = coefficient(slots, factors.s2, at.s89ab, at.sc & 4);
  const bool is_sound = isfinite(f0) && isfinite(f1) && isfinite(f2);
  const bool is_due = best ? slots[STEP] != STAY : slots[HALT] == RUNNING;
  const bool saves = best && slots[STEP] == SAVE_AND_MOVE;
  // Items that see this or not do the same: nothing.
  if (is_due && !is_sound && get_global_id(0) == 0) slots[HALT] = BROKEN;
  const uint n = is_due && is_sound ? length : 0;
  const uint group = get_group_id(0);
  real squares = 0;
  real products = 0;

#if GROUP == 1
  const ulong share = ((ulong)n / get_num_groups(0) + 8) / 8 * 8;
  const uint end = min((ulong)n, (group + 1) * share);
  uint i = min((ulong)n, group * share);
  while (!at.se && i + 8 <= end) {
    real8 squares8 = 0;
    real8 products8 = 0;
    for (const uint stop = min(end, i + 2048); i + 8 <= stop; i += 8) {
      real rows[8];
      for (uint r = 0; starts && r < 8; ++r) rows[r] = row_product(starts, columns, values, first, i + r, 0, 1);
      real8 result = f0 * (starts ? vload8(0, rows) : EIGHT(first));
      COMBINE(result, EIGHT, PUT_EIGHT, squares8, products8)
    }
    squares += dot(squares8.lo + squares8.hi, (real4)1);
    products += dot(products8.lo + products8.hi, (real4)1);
  }
  const uint stride = 1;
#else
  local real shared[GROUP];
  const uint item = get_local_id(0);
  const uint lanes = at.sd;
  // Several items share a long row, so that neighbours read neighbouring entries.
  for (uint row = group * (GROUP / lanes); lanes > 1 && row < n; row += get_num_groups(0) * (GROUP / lanes)) {
    const uint i = row + item / lanes;
    shared[item] = i < n ? row_product(starts, columns, values, first, i, item & (lanes - 1), lanes) : 0;
    add_up(shared, lanes);
    real result = f0 * shared[item];
    if (i < n && (item & (lanes - 1)) == 0) COMBINE(result, ONE, PUT_ONE, squares, products)
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const uint end = lanes > 1 ? 0 : n;
  const uint stride = get_global_size(0);
  uint i = get_global_id(0);
#endif

  for (; i < end; i += stride) {
    real result;
    if (at.se) {
      result = precise_row(starts, columns, values, first, i, f0, f1 * second[i]);
      out[i] = result;
      squares += result * result;
      continue;
    }
    result = f0 * (starts ? row_product(starts, columns, values, first, i, 0, 1) : first[i]);
    COMBINE(result, ONE, PUT_ONE, squares, products)
  }

  if (!sums) return;
#if GROUP > 1
  shared[item] = squares;
  add_up(shared, GROUP);
  squares = shared[item];
  barrier(CLK_LOCAL_MEM_FENCE);
  shared[item] = products;
  add_up(shared, GROUP);
  products = shared[item];
#endif
  if (get_local_id(0) == 0) {
    sums[2 * group] = squares;
    sums[2 * group + 1] = products;
  }
}

// Adds up the groups' sums, in a fixed order. It is launched as two groups, one for each kind.
kernel GROUPED void total(global real* slots, global const real* sums, uint groups, int square, int product) {
  local real shared[GROUP];
  const uint item = get_local_id(0);
  const uint kind = get_group_id(0);
  real sum = 0;
  for (uint group = item; group < groups; group += GROUP) sum += sums[2 * group + kind];
  shared[item] = sum;
  add_up(shared, GROUP);
  if (item == 0 && slots[HALT] == RUNNING) slots[kind == 0 ? square : product] = shared[0];
}

kernel void watch(global real* slots, int4 at) {
  const real residual = slots[at.s0];
  slots[STEP] = STAY;
  slots[at.s1] = -1;
  if (slots[HALT] != RUNNING) return;
  if (isfinite(residual)) {
    const bool is_better = residual < slots[BEST];
    slots[at.s1] = residual;
    slots[STEP] = !is_better && slots[AT_BEST] != 0 ? SAVE_AND_MOVE : MOVE;
    slots[AT_BEST] = is_better;
    if (is_better) slots[BEST] = residual;
  }
  const bool is_broken = !isfinite(residual) || slots[at.s2] == 0 || slots[at.s3] == 0;
  slots[HALT] = residual <= slots[TARGET] ? REACHED : is_broken ? BROKEN : RUNNING;
}

kernel GROUPED void clear(global real* vector, uint length) {
#if GROUP == 1
  const ulong share = length / get_num_groups(0) + 1;
  for (ulong i = get_group_id(0) * share, end = min((ulong)length, i + share); i < end; ++i) vector[i] = 0;
#else
  for (uint i = get_global_id(0); i < length; i += get_global_size(0)) vector[i] = 0;
#endif
}
)cl";

}  // namespace inlay::sparse
