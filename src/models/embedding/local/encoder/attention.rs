//! Lets each token look at the others of its own text.

use super::kernels::LANES;
use super::pointwise::{exp, sum_of};
use super::{MAX_TOKENS, WIDTH};

const HEADS: usize = 12;
const HEAD_WIDTH: usize = WIDTH / HEADS;

type Head = [f32; HEAD_WIDTH];
/// One token's query, key and value for each head.
type Token = [Head; 3 * HEADS];

/// `projected` holds each token's queries, keys and values, and `lengths` says how many tokens each text has.
#[inline(always)]
pub fn attend(projected: &[f32], lengths: &[usize], output: &mut [f32]) {
    let tokens: &[Token] = projected.as_chunks().0.as_chunks().0;
    let output: &mut [[Head; HEADS]] = output.as_chunks_mut().0.as_chunks_mut().0;
    // Keys are turned on their side, so that one instruction scores many tokens.
    let mut keys = [[[0.0; LANES]; HEAD_WIDTH]; MAX_TOKENS / LANES];
    let (mut weights, mut start) = ([0.0; MAX_TOKENS], 0);
    for &length in lengths {
        let (text, weights) = (&tokens[start..start + length], &mut weights[..length.next_multiple_of(LANES)]);
        for head in 0..HEADS {
            for (index, token) in text.iter().enumerate() {
                for (key, value) in keys[index / LANES].iter_mut().zip(&token[HEADS + head]) {
                    key[index % LANES] = *value;
                }
            }
            for (token, output) in text.iter().zip(&mut output[start..]) {
                for (scores, keys) in weights.as_chunks_mut().0.iter_mut().zip(&keys) {
                    *scores = scored(&token[head], keys);
                }
                weights[length..].fill(f32::MIN);
                let share = exponentiate(weights).recip();
                let mut mixed = [0.0; HEAD_WIDTH];
                for (weight, other) in weights.iter().zip(text) {
                    add(&mut mixed, &other[2 * HEADS + head], weight * share);
                }
                output[head] = mixed;
            }
        }
        start += length;
    }
}

#[inline(always)]
fn scored(query: &Head, keys: &[[f32; LANES]; HEAD_WIDTH]) -> [f32; LANES] {
    let mut scores = [0.0; LANES];
    for (keys, query) in keys.iter().zip(query) {
        add(&mut scores, keys, *query);
    }
    scores
}

/// Turns scores into weights, and gives their total.
#[inline(always)]
fn exponentiate(scores: &mut [f32]) -> f32 {
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    let scale = (HEAD_WIDTH as f32).sqrt().recip();
    for scores in scores.as_chunks_mut::<LANES>().0 {
        for score in scores {
            *score = exp((*score - highest) * scale);
        }
    }
    sum_of(scores, |weight| weight)
}

#[inline(always)]
fn add<const LENGTH: usize>(sums: &mut [f32; LENGTH], values: &[f32; LENGTH], weight: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += weight * value;
    }
}
