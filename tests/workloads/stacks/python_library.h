/* SPDX-License-Identifier: GPL-2.0 */
/* Two functions of CPython, declared here so that only its library is needed. */
#ifndef TESTS_WORKLOADS_STACKS_PYTHON_LIBRARY_H
#define TESTS_WORKLOADS_STACKS_PYTHON_LIBRARY_H

void Py_Initialize(void);
int PyRun_SimpleStringFlags(const char *script, void *flags);

#endif
