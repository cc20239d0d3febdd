# SPDX-License-Identifier: GPL-2.0
"""Tests of all that comes after a recording. They need no guest."""
