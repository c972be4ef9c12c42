//! Sums, normalisation and activations, in plain arithmetic that the compiler turns into vector instructions.

use super::WIDTH;
use super::kernels::LANES;

/// Added to a number under 2^22, it leaves the nearest integer in the low bits.
pub const ROUNDER: f32 = 12_582_912.0;
const NORM_EPSILON: f32 = 1e-12;

pub struct Norm {
    pub gains: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Norm {
    #[inline(always)]
    pub fn apply(&self, rows: &mut [f32]) {
        for row in rows.as_chunks_mut::<WIDTH>().0 {
            let mean = sum_of(row, |value| value) / WIDTH as f32;
            let variance = sum_of(row, |value| (value - mean) * (value - mean)) / WIDTH as f32;
            let factor = (variance + NORM_EPSILON).sqrt().recip();
            for ((value, gain), bias) in row.iter_mut().zip(&self.gains).zip(&self.biases) {
                *value = (*value - mean) * factor * gain + bias;
            }
        }
    }
}

/// The length is a multiple of [`LANES`].
#[inline(always)]
pub fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let mut sums = [0.0; LANES];
    for values in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            sums[lane] += term(values[lane]);
        }
    }
    sums.iter().sum()
}

/// e to a power of at most zero: 2^n for the nearest n, times a Taylor series for the rest.
#[inline(always)]
pub fn exp(power: f32) -> f32 {
    let power = if power > -40.0 { power } else { -40.0 };
    let rounded = power * std::f32::consts::LOG2_E + ROUNDER;
    let rest = power - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0)))));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// x times the normal distribution's Φ(x), with erf from Abramowitz and Stegun's formula 7.1.26.
#[inline(always)]
pub fn gelu(x: f32) -> f32 {
    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let t = 1.0 / (1.0 + 0.327_591_1 * z);
    let series = t * (0.254_829_6 + t * (-0.284_496_72 + t * (1.421_413_8 + t * (-1.453_152_1 + t * 1.061_405_4))));
    0.5 * (x + x.abs() * (1.0 - series * exp(-z * z)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_approximations_hold() {
        assert!((0..400).map(|step| step as f32 / -10.0).all(|power| (exp(power) / power.exp() - 1.0).abs() < 1e-5));
        for (x, expected) in [(-50.0, 0.0), (-1.0, -0.158_655), (0.0, 0.0), (0.5, 0.345_731), (3.0, 2.995_95)] {
            assert!((gelu(x) - expected).abs() < 1e-5, "{x}");
        }
    }
}
