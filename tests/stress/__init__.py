# SPDX-License-Identifier: GPL-2.0
"""Long runs of everything at once."""
