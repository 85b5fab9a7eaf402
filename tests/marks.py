"""Marks for tests."""

import pytest


def falls_short(reason):
    return pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)
