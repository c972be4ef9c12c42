//! A dense layer in 16-bit integers, which processors multiply twice as fast as floats.
//!
//! Each row of either matrix is scaled to a length of 32,767. So no value overflows 16 bits, no product of two rows
//! overflows 32 (Cauchy-Schwarz), and rounding costs a few parts in 10,000.

use super::kernels::{Kernel, LANES, Pair, Step, TILE_COLUMNS, TILE_ROWS};
use super::pointwise::{ROUNDER, sum_of};

pub struct Dense {
    /// For each [`LANES`] outputs, a step for each pair of inputs.
    steps: Vec<Step>,
    scales: Vec<f32>,
    biases: Vec<f32>,
    inputs: usize,
}

impl Dense {
    /// `weights` has a row for each output.
    pub fn new(weights: &[f32], biases: Vec<f32>) -> Self {
        let inputs = weights.len() / biases.len();
        let (pairs, scales) = quantise(weights, inputs, biases.len());
        let mut steps = Vec::with_capacity(pairs.len() / LANES);
        for strip in pairs.chunks_exact(LANES * inputs / 2) {
            steps.extend((0..inputs / 2).map(|pair| Step(std::array::from_fn(|lane| strip[lane * inputs / 2 + pair]))));
        }
        Self { steps, scales, biases, inputs }
    }

    /// `combine` gets what the output held and the layer's value, and gives what it is to hold.
    #[inline(always)]
    pub fn project(&self, input: &[f32], output: &mut [f32], kernel: Kernel, combine: impl Fn(f32, f32) -> f32) {
        let (depth, outputs) = (self.inputs / 2, self.biases.len());
        let (rows, row_scales) = quantise(input, self.inputs, (input.len() / self.inputs).next_multiple_of(TILE_ROWS));
        let mut sums = [[0; TILE_COLUMNS]; TILE_ROWS];
        // A panel of weights stays in the cache while all the rows pass it.
        for (panel, steps) in self.steps.chunks_exact(TILE_COLUMNS / LANES * depth).enumerate() {
            let scales = &self.scales.as_chunks::<TILE_COLUMNS>().0[panel];
            let biases = &self.biases.as_chunks::<TILE_COLUMNS>().0[panel];
            let tiles = rows.chunks_exact(TILE_ROWS * depth).zip(row_scales.chunks(TILE_ROWS));
            for ((rows, row_scales), output) in tiles.zip(output.chunks_mut(TILE_ROWS * outputs)) {
                kernel(rows, steps, &mut sums);
                for ((sums, row_scale), output) in sums.iter().zip(row_scales).zip(output.chunks_exact_mut(outputs)) {
                    let output = &mut output.as_chunks_mut::<TILE_COLUMNS>().0[panel];
                    let mut values = *output;
                    for column in 0..TILE_COLUMNS {
                        let value = sums[column] as f32 * row_scale * scales[column] + biases[column];
                        values[column] = combine(values[column], value);
                    }
                    *output = values;
                }
            }
        }
    }
}

/// The matrix in integers, filled up with zeros to `rows`, and what one unit stands for in each row.
#[inline(always)]
fn quantise(matrix: &[f32], width: usize, rows: usize) -> (Vec<Pair>, Vec<f32>) {
    let (mut pairs, mut scales) = (vec![[0; 2]; rows * width / 2], Vec::with_capacity(rows));
    for (row, integers) in matrix.chunks_exact(width).zip(pairs.as_flattened_mut().chunks_exact_mut(width)) {
        let scale = sum_of(row, |value| value * value).sqrt().max(1e-20) / f32::from(i16::MAX);
        let factor = scale.recip();
        for (integer, value) in integers.iter_mut().zip(row) {
            *integer = (value * factor + ROUNDER).to_bits() as i16;
        }
        scales.push(scale);
    }
    (pairs, scales)
}

#[cfg(test)]
mod tests {
    use super::super::kernels;
    use super::*;

    #[test]
    fn every_kernel_gives_the_same_bits_close_to_the_exact_product() {
        const INPUTS: usize = 96;
        let weights: Vec<f32> = (0..128 * INPUTS).map(|index| (index as f32 * 0.7).sin()).collect();
        // A row of the weights gives the largest sum that there can be, and a lone value the largest integer.
        let mut input = [&weights[..5 * INPUTS], &[0.0; 2 * INPUTS]].concat();
        input[5 * INPUTS] = -9.0;
        let layer = Dense::new(&weights, vec![0.5; 128]);
        let run = |kernel| {
            let mut output = vec![1.0; 7 * 128];
            layer.project(&input, &mut output, kernel, |held, value| held + value);
            output
        };
        let portable = run(kernels::portable);
        for (index, got) in portable.iter().enumerate() {
            let (row, column) = (&input[index / 128 * INPUTS..][..INPUTS], &weights[index % 128 * INPUTS..]);
            let exact: f32 = row.iter().zip(column).map(|(value, weight)| value * weight).sum();
            assert!((got - exact - 1.5).abs() < 0.01, "{got} for {exact}");
        }
        #[cfg(target_arch = "x86_64")]
        for kernel in [kernels::avx2(), kernels::avx512()].into_iter().flatten() {
            assert_eq!(run(kernel), portable);
        }
    }
}
