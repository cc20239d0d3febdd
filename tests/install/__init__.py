# SPDX-License-Identifier: GPL-2.0
"""`make test-install`: each way of installing, with the real dpkg, rpm, dkms and modprobe."""
