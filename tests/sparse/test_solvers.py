"""Each method and preconditioner on each back end. scipy recomputes residuals, and gives the iterations to expect."""

import numpy as np
import pytest
from binding import Runtime
from scipy import sparse
from scipy.sparse import linalg
from sparse_binding import METHODS, PRECONDITIONERS, Matrix, Solver, refusal

from tests.sparse.systems import convection, poisson, residual, typed, untidy, vector

KRYLOV = METHODS[1:]


def check_solve(place, a, method="auto", preconditioner="auto", b=None, **options):
    b = vector(a.shape[0], a.dtype) if b is None else b
    solver = Solver(Matrix(place, a), method, preconditioner)
    found = residual(a, solver.solve(b, **options), b)
    assert solver.report.converged
    assert found <= solver.report.tolerance * 1.0001
    assert solver.report.residual == pytest.approx(found, rel=1e-3, abs=1e-15)
    assert [iteration for iteration, _ in solver.history] == list(range(1, solver.report.iterations + 1))
    return solver.report.iterations


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("preconditioner", ["none", "jacobi", "amg"])
@pytest.mark.parametrize("method", KRYLOV)
def test_converges(place, method, preconditioner, dtype):
    a = poisson(23, 19) if method == "cg" else convection(21)
    check_solve(place, typed(untidy(a), dtype), method, preconditioner)


@pytest.mark.parametrize("method", KRYLOV)
def test_takes_as_many_iterations_as_scipy(device, method):
    a = poisson(25, 25) if method == "cg" else convection(25)
    steps = []
    extra = {"restart": 30, "callback_type": "pr_norm"} if method == "gmres" else {}
    assert getattr(linalg, method)(a, vector(625), rtol=1e-8, callback=steps.append, **extra)[1] == 0
    assert check_solve(device, a, method, "none") == pytest.approx(len(steps), rel=0.1)


def naive_ilu0(a):
    lu, pattern = a.toarray(), a.toarray() != 0
    for i in range(len(lu)):
        for k in np.flatnonzero(pattern[i, :i]):
            lu[i, k] /= lu[k, k]
            lu[i, k + 1 :] -= lu[i, k] * lu[k, k + 1 :] * pattern[i, k + 1 :]
    return (np.tril(lu, -1) + np.eye(len(lu))) @ np.triu(lu)


@pytest.mark.parametrize("preconditioner", ["ic0", "ilu0"])
def test_an_incomplete_factorisation_is_the_textbook_one(cpu, preconditioner):
    a = (poisson(9, 9) @ poisson(9, 9) if preconditioner == "ilu0" else poisson(9, 9)).tolil()
    a[0, 1:] = a[1:, 0] = -0.01
    a = sparse.csr_array(a + sparse.eye_array(81))
    b = vector(81)
    solver = Solver(Matrix(cpu, untidy(a)), "gmres", preconditioner)
    assert "NOT_CONVERGED" in refusal(solver.solve, b, most=1)
    direction = np.linalg.solve(naive_ilu0(a), b)
    np.testing.assert_allclose(solver.x, direction * (b @ (a @ direction)) / np.sum((a @ direction) ** 2), rtol=1e-9)
    check_solve(cpu, typed(a, np.float32), "cg", preconditioner)


def test_ic0_survives_a_negative_pivot_of_a_definite_matrix(cpu):
    kershaw = sparse.csr_array([[3.0, -2, 0, 2], [-2, 3, -2, 0], [0, -2, 3, -2], [2, 0, -2, 3]])
    check_solve(cpu, kershaw, "cg", "ic0")


def test_multigrid_hardly_slows_as_the_grid_grows(device):
    small, large = (check_solve(device, poisson(n, n, n), "cg", "amg") for n in (14, 48))
    assert large <= small + 5 < 25


@pytest.mark.parametrize(
    "a",
    [poisson(70, 70, weights=[1, 1e-3]), -poisson(60, 60), sparse.eye_array(999, format="csr"), poisson(5000)],
    ids=["anisotropic", "negative", "diagonal", "line"],
)
def test_multigrid_on_other_problems(cpu, a):
    assert check_solve(cpu, a, "cg", "amg", tolerance=1e-7) < 30


def test_multigrid_on_a_singular_but_consistent_system(cpu):
    a = poisson(40, 40)
    a = sparse.csr_array(a - sparse.diags_array(a.sum(axis=1)))
    assert check_solve(cpu, a, "cg", "amg", b=a @ vector(1600)) < 30


@pytest.mark.parametrize(
    ("a", "method", "preconditioner"),
    [
        (poisson(9, 9), "cg", "jacobi"),
        (convection(9), "bicgstab", "jacobi"),
        (sparse.csr_array([[0, 1.0], [2, 0]]), "gmres", "none"),
    ],
)
def test_the_default_suits_the_matrix(device, a, method, preconditioner):
    solver = Solver(Matrix(device, a))
    solver.solve(vector(a.shape[0]))
    assert (METHODS[solver.report.method], PRECONDITIONERS[solver.report.preconditioner]) == (method, preconditioner)


@pytest.mark.parametrize("preconditioner", ["jacobi", "amg"])
def test_a_solver_is_reused(device, preconditioner):
    a, b = poisson(30, 30), vector(900)
    matrix = Matrix(device, a)
    solver = Solver(matrix, preconditioner=preconditioner)
    x = solver.solve(b)
    cold = solver.report.iterations
    solver.solve(b, x.copy(), guess=True)
    assert solver.report.iterations == 0
    solver.solve(b, x + 1e-6 * vector(900, seed=2), guess=True)
    assert 0 < solver.report.iterations < 0.7 * cold
    assert not solver.solve(0 * b, x.copy(), guess=True).any()

    scale = sparse.diags_array(np.exp(vector(900, seed=3) / 3))
    other = sparse.csr_array(scale @ a @ scale).sorted_indices()
    matrix.update(other.data)
    assert residual(other, solver.solve(b), b) <= 1e-8
    assert solver.report.iterations == check_solve(device, other, "cg", preconditioner)


@pytest.mark.parametrize("method", KRYLOV)
def test_without_convergence_the_best_solution_is_kept(place, method):
    a, b = poisson(200, weights=[1]), np.r_[np.ones(100), vector(100)]
    a = sparse.csr_array(a @ a + 1e-3 * a)
    solver = Solver(Matrix(place, a), method, "none")
    found = refusal(solver.solve, b, most=37)
    assert found.startswith("NOT_CONVERGED")
    assert "after 37 iteration(s)" in found
    estimates = [1, *(estimate for _, estimate in solver.history)]
    assert method == "gmres" or min(estimates) < estimates[-1]
    assert residual(a, solver.x, b) == pytest.approx(solver.report.residual)
    assert solver.report.residual <= min(estimates) * 1.001


@pytest.mark.parametrize("method", KRYLOV)
def test_a_tolerance_beyond_the_precision_is_never_claimed(place, method):
    a, b = typed(poisson(20, 20), np.float32), vector(400, np.float32)
    solver = Solver(Matrix(place, a), method)
    assert "stopped making progress" in refusal(solver.solve, b, tolerance=1e-10)
    assert not solver.report.converged
    assert residual(a, solver.x, b) == pytest.approx(solver.report.residual, rel=1e-3)
    assert solver.report.residual < 2e-6


@pytest.mark.parametrize("method", KRYLOV)
def test_the_callback_cancels(device, method):
    a, b = poisson(30, 30), vector(900)
    solver = Solver(Matrix(device, a), method)
    assert refusal(solver.solve, b, progress=lambda iteration: iteration == 5).startswith("CANCELLED")
    assert len(solver.history) == 5
    assert residual(a, solver.x, b) == pytest.approx(solver.report.residual)
    assert residual(a, solver.solve(b), b) <= 1e-8


@pytest.mark.parametrize(("dtype", "scale"), [(np.float32, 1e-25), (np.float32, 1e25), (float, 1e-200), (float, 1e200)])
def test_a_right_hand_side_of_any_size(device, dtype, scale):
    a, b = typed(poisson(12, 12), dtype), vector(144, dtype)
    assert residual(a, Solver(Matrix(device, a)).solve(b * dtype(scale)) / dtype(scale), b) < 2e-5


@pytest.mark.parametrize("method", KRYLOV)
def test_an_exact_step_is_no_breakdown(place, method):
    assert check_solve(place, sparse.csr_array(2 * sparse.eye_array(64)), method, b=np.ones(64)) == 1


@pytest.mark.parametrize(
    ("rows", "method"), [([[0, 1.0], [1, 0]], "cg"), ([[0, 1.0], [-1, 0]], "bicgstab"), ([[0, 0], [0, 1.0]], "gmres")]
)
def test_a_breakdown_is_named(place, rows, method):
    solver = Solver(Matrix(place, sparse.csr_array(rows)), method, "none")
    assert refusal(solver.solve, np.array([1.0, 0])).startswith("BREAKDOWN")
    assert not solver.x.any()


@pytest.mark.parametrize(
    ("rows", "preconditioner", "message"),
    [
        (
            [[1, 1], [1, 0]],
            "jacobi",
            "BREAKDOWN: Jacobi's preconditioner meets a zero pivot: the diagonal is zero in row 1",
        ),
        ([[0, 1], [1, 1]], "amg", "BREAKDOWN: AMG meets a zero pivot"),
        ([[1, 1], [1, 1]], "ilu0", "BREAKDOWN: ILU(0) meets a zero pivot in row 1"),
        ([[1, 1], [1, 0]], "ic0", "BREAKDOWN: IC(0) meets a zero pivot"),
        ([[2, 1], [0, 2]], "ic0", "IC(0) needs a symmetric matrix"),
        ([[1, 2, 3]], "none", "1 rows and 3 columns"),
    ],
)
def test_a_matrix_that_cannot_be_set_up(cpu, rows, preconditioner, message):
    assert message in refusal(Solver, Matrix(cpu, sparse.csr_array(np.array(rows, float))), "gmres", preconditioner)


def test_faulty_vectors_leave_x_alone(device):
    solver = Solver(Matrix(device, poisson(9)))
    good, bad = np.ones(9), np.where(np.arange(9) == 4, np.nan, 1)
    assert "element 4 of the right-hand side is NaN" in refusal(solver.solve, bad, good)
    assert "element 4 of the initial guess is NaN" in refusal(solver.solve, good, bad, guess=True)
    assert "overlap" in refusal(solver.solve, good, good)
    assert "tolerance" in refusal(solver.solve, good, tolerance=-1)
    assert np.all(good == 1)
    assert solver.report.method == 0


@pytest.mark.parametrize("preconditioner", ["jacobi", "amg"])
@pytest.mark.parametrize("method", KRYLOV)
def test_results_do_not_depend_on_the_threads(method, preconditioner):
    a, b = poisson(30, 30, 30), vector(27_000)
    one, three = (Solver(Matrix(Runtime(threads), a), method, preconditioner).solve(b) for threads in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_the_memory_limit_holds():
    matrix = Matrix(Runtime(memory_limit=500_000), poisson(150, 150))
    assert refusal(Solver, matrix).startswith("MEMORY_LIMIT")
