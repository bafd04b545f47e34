"""Finds out what a write would do to routing, before it is made."""

from skillward.routing.regression.check import Regression, RouteCheck

__all__ = ["Regression", "RouteCheck"]
