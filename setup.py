"""Builds in a new folder each time. In `build`, modules that have been deleted would live on."""

from tempfile import TemporaryDirectory

from setuptools import setup

with TemporaryDirectory() as folder:
    setup(options={"build": {"build_base": folder}})
