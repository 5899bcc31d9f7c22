"""Compiles the sensor's hot loops: every module whose first line is a Cython directive."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("sensor")
# Fused multiply-add rounds differently, and a model must see the same features on a Pi as where it was trained.
FLAGS = ["-O3", "-g0", "-ffp-contract=off"]

modules = [
    Extension(".".join(path.relative_to(SOURCE).with_suffix("").parts), [str(path)], extra_compile_args=FLAGS)
    for path in sorted(SOURCE.rglob("*.py"))
    if path.read_bytes().startswith(b"# cython:")
]
setup(
    ext_modules=cythonize(modules, build_dir="build/cython", include_path=[str(SOURCE)], language_level=3),
    options={"build_ext": {"parallel": True}},
)
