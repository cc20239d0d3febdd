# SPDX-License-Identifier: GPL-2.0
"""Boots throwaway QEMU guests that hold the module and the reader."""
