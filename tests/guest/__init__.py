# SPDX-License-Identifier: GPL-2.0
"""Scenarios: tests of the module and the reader together, in a guest."""
