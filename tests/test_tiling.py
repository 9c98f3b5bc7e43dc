import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from airform.algorithms.grid import Grid
from airform.algorithms.spatial import circles


@given(st.integers(1, 300), st.integers(1, 300), st.integers(7, 120), st.integers(1, 10))
def test_tiles_cover_each_cell_once(rows, columns, side, step):
    grid, covered = Grid(-3.3, 7.1, 0.7, rows, columns), np.zeros((rows, columns), int)
    for tile in grid.tiles(side, step):
        covered[grid.slices_of(tile)] += 1
    assert (covered == 1).all()


def test_a_result_does_not_depend_on_whether_its_spectrum_was_cached(monkeypatch):
    grid = Grid(0, 0, 1, 400, 400)
    field = np.random.default_rng(0).random((1, 440, 440))
    cached = circles.disc_sums(lambda _: field, grid, [20])
    monkeypatch.setattr(circles, "_disc_spectrum", circles._disc_spectrum.__wrapped__)
    assert np.array_equal(circles.disc_sums(lambda _: field, grid, [20]), cached)
