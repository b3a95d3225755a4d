/* The kernels of the general ops, of which imported models are made where no layer's op fits. */
#pragma once

#include "cpu/kernels.h"

kernel_run cpu_collect, cpu_spread;
kernel_run cpu_matmul;
kernel_run cpu_reference_by_elements, cpu_reference_by_samples;
kernel_run cpu_softmax, cpu_softmax_gradient;

kernel_workspace cpu_matmul_workspace;
