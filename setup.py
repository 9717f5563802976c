"""Finds the packages. The checkout's root is `stook` itself, which pyproject.toml can't search."""

from setuptools import find_packages, setup

setup(packages=["stook", *(f"stook.{name}" for name in find_packages())])
