# SPDX-License-Identifier: GPL-2.0
"""Scenarios on real servers, which are too slow for `make test`."""
