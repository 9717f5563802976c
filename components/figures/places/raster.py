"""The cells of a grid as an image, coarsened where there are more than a screen can show."""

from dataclasses import dataclass

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Raster:
    """Pixels in rows from south to north, and the pixel that each cell falls in."""

    pixel: Ints
    shape: tuple[int, int]
    origin: tuple[float, float]
    """The longitude and latitude of the first pixel's middle."""
    step: tuple[float, float]
    merged: int
    """How many cells make a pixel's side."""

    @staticmethod
    def of(points: Floats, step: Floats, most: tuple[int, int]) -> "Raster":
        """The raster of cells at (2, cells) points, with at `most` so many columns and rows."""
        first = np.nanmin(points, axis=1)
        index = np.nan_to_num((points - first[:, None]) / step[:, None]).round().astype(np.int64)
        merged = int(np.ceil(((index.max(axis=1) + 1) / most).max()))
        column, row = index // merged
        shape = int(row.max()) + 1, int(column.max()) + 1
        (x, y), (dx, dy) = (first + step * (merged - 1) / 2).tolist(), (step * merged).tolist()
        return Raster(row * shape[1] + column, shape, (x, y), (dx, dy), merged)

    def means(self, values: Floats) -> Floats:
        """Each pixel's mean of its cells' values, or NaN."""
        known, size = ~np.isnan(values), self.shape[0] * self.shape[1]
        sums, counts = (np.bincount(self.pixel[known], w, size) for w in (values[known], None))
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / counts).reshape(self.shape)

    def modes(self, codes: Ints) -> Floats:
        """Each pixel's most frequent code, or NaN. A negative code is no value."""
        kinds, image = int(codes.max(initial=0)) + 1, np.full(self.shape, np.nan)
        pairs, counts = np.unique((self.pixel * kinds + codes)[codes >= 0], return_counts=True)
        pixel, code = np.divmod(pairs[np.argsort(-counts, kind="stable")], kinds)
        pixel, first = np.unique(pixel, return_index=True)
        image.flat[pixel] = code[first]
        return image

    def hatching(self, marked: Mask) -> list[Floats]:
        """Diagonal strokes over the pixels of which most cells are marked."""
        row, column = np.nonzero(self.means(marked.astype(float)) > 0.5)
        apart = max(round(max(self.shape[0] / 90, self.shape[1] / 220)), 1)
        drawn = (column - row) % apart == 0
        order = np.lexsort((row[drawn], (column - row)[drawn]))
        pixels = np.column_stack([column[drawn], row[drawn]])[order]
        joined = (np.diff(pixels, axis=0) == 1).all(axis=1)
        starts, ends = (np.insert(~joined, at, True)[: len(pixels)] for at in (0, len(joined)))
        strokes = np.stack([pixels[starts] - 0.5, pixels[ends] + 0.5], axis=1)
        return list(strokes * self.step + self.origin)
