# cython: boundscheck=False, wraparound=False, cdivision=True, infer_types=True
"""Copies chosen columns of a matrix, several times faster than numpy's indexing does."""

from cython.cimports.chameleon_sensor.score.gather import Columns, Source, Target


def gather(source: Source, columns: Columns, target: Target) -> None:
    for row in range(source.shape[0]):
        for column in range(columns.shape[0]):
            target[row, column] = source[row, columns[column]]
