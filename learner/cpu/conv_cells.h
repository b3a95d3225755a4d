/* Convolution of images so small that much of each window is padding, as the last stages of a ResNet have. It goes a
 * cell of the window at a time: the pixels that see the image through that cell make one dense product with its
 * weights. So no padding is multiplied, and since the threads share each product, none needs a copy of the weight's
 * gradient. */
#pragma once

#include "cpu/kernels.h"

/* Of a call that has a `conv` or a `conv_gradient`. */
bool cpu_cells_accept(const struct call *call);

kernel_run cpu_cells, cpu_cells_gradient;
kernel_workspace cpu_cells_workspace;
