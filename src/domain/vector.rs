//! Arithmetic on embeddings.

use std::collections::HashMap;

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    // Eight separate sums let the compiler use vector instructions.
    let (left_lanes, left_rest) = left.as_chunks::<8>();
    let (right_lanes, right_rest) = right.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (left, right) in left_lanes.iter().zip(right_lanes) {
        for lane in 0..8 {
            sums[lane] += left[lane] * right[lane];
        }
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum::<f32>()
}

/// Adds `weight` times `vector` to `sum`, which may start empty.
pub fn add(sum: &mut Vec<f32>, vector: &[f32], weight: f32) {
    if sum.len() < vector.len() {
        sum.resize(vector.len(), 0.0);
    }
    for (total, value) in sum.iter_mut().zip(vector) {
        *total += weight * value;
    }
}

pub fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(1e-9);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}

/// The direction of a weighted sum.
pub fn blend<'a>(parts: impl IntoIterator<Item = (&'a [f32], f32)>) -> Vec<f32> {
    let mut sum = Vec::new();
    for (vector, weight) in parts {
        add(&mut sum, vector, weight);
    }
    unit(sum)
}

/// Texts with their embeddings, fetched beforehand so that the rules that use them stay pure.
#[derive(Debug, Default)]
pub struct Meanings(pub HashMap<String, Vec<f32>>);

impl Meanings {
    /// A text that was not fetched is like nothing else.
    pub fn of(&self, text: &str) -> &[f32] {
        self.0.get(text).map_or(&[], Vec::as_slice)
    }

    pub fn similarity(&self, left: &str, right: &str) -> f32 {
        dot(self.of(left), self.of(right))
    }
}
