//! The embedding model's BERT encoder, over a batch packed into one matrix with a row for each token and no padding.
//!
//! A text gives the same bits in any batch and on any processor: the dense layers sum integers, and the rest is
//! floating point in a fixed order. Whatever [`Encoder::forward`] calls is inlined, so that it is compiled once for
//! each set of vector instructions.
//!
//! It uses the standard library alone, so that `build.rs` can optimise it for a debug build.

mod attention;
mod dense;
mod kernels;
mod pointwise;

use std::io::Result;

use self::dense::Dense;
use self::kernels::Kernel;
use self::pointwise::{Norm, gelu};

/// The length that the model was trained on, with the two markers around a text.
pub const MAX_TOKENS: usize = 128;
const LAYERS: usize = 12;
pub const WIDTH: usize = 384;

/// Gives a tensor by its name.
type Tensors<'a> = &'a dyn Fn(&str) -> Result<Vec<f32>>;

pub struct Encoder {
    /// What each position adds to a word, with the single token type folded in.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query_key_value: Dense,
    attention_output: Dense,
    attention_norm: Norm,
    expand: Dense,
    contract: Dense,
    output_norm: Norm,
}

impl Encoder {
    pub fn load(tensor: Tensors) -> Result<Self> {
        let token_type = tensor("embeddings.token_type_embeddings.weight")?;
        let positions = tensor("embeddings.position_embeddings.weight")?;
        Ok(Self {
            positions: positions.iter().zip(token_type[..WIDTH].iter().cycle()).map(|(own, all)| own + all).collect(),
            norm: norm(tensor, "embeddings.LayerNorm")?,
            layers: (0..LAYERS).map(|index| Layer::load(tensor, index)).collect::<Result<_>>()?,
        })
    }

    /// The mean of each text's token vectors. A text has from 1 to [`MAX_TOKENS`] tokens.
    ///
    /// `hidden` has each token's row of the word table.
    pub fn encode(&self, texts: &[Vec<u32>], mut hidden: Vec<f32>) -> Vec<Vec<f32>> {
        let lengths: Vec<usize> = texts.iter().map(Vec::len).collect();
        let positions = lengths.iter().flat_map(|length| &self.positions[..length * WIDTH]);
        hidden.iter_mut().zip(positions).for_each(|(value, position)| *value += position);
        self.forward_natively(&mut hidden, &lengths);
        let mut rows = hidden.as_chunks::<WIDTH>().0.iter();
        let mean = |&length: &usize| {
            let mut sum = vec![0.0; WIDTH];
            for row in rows.by_ref().take(length) {
                sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value / length as f32);
            }
            sum
        };
        lengths.iter().map(mean).collect()
    }

    fn forward_natively(&self, hidden: &mut [f32], lengths: &[usize]) {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx512f,avx512bw")]
            fn with_avx512(encoder: &Encoder, hidden: &mut [f32], lengths: &[usize], kernel: Kernel) {
                encoder.forward(hidden, lengths, kernel);
            }
            #[target_feature(enable = "avx2")]
            fn with_avx2(encoder: &Encoder, hidden: &mut [f32], lengths: &[usize], kernel: Kernel) {
                encoder.forward(hidden, lengths, kernel);
            }
            if let Some(kernel) = kernels::avx512() {
                // SAFETY: that kernel is given only where the processor has these instructions.
                return unsafe { with_avx512(self, hidden, lengths, kernel) };
            }
            if let Some(kernel) = kernels::avx2() {
                // SAFETY: as above.
                return unsafe { with_avx2(self, hidden, lengths, kernel) };
            }
        }
        self.forward(hidden, lengths, kernels::portable);
    }

    #[inline(always)]
    fn forward(&self, hidden: &mut [f32], lengths: &[usize], kernel: Kernel) {
        let buffer = |widths: usize| vec![0.0; hidden.len() * widths];
        let (mut projected, mut attended, mut expanded) = (buffer(3), buffer(1), buffer(4));
        self.norm.apply(hidden);
        for layer in &self.layers {
            layer.query_key_value.project(hidden, &mut projected, kernel, |_, value| value);
            attention::attend(&projected, lengths, &mut attended);
            layer.attention_output.project(&attended, hidden, kernel, |residual, value| residual + value);
            layer.attention_norm.apply(hidden);
            layer.expand.project(hidden, &mut expanded, kernel, |_, value| value);
            for value in &mut expanded {
                *value = gelu(*value);
            }
            layer.contract.project(&expanded, hidden, kernel, |residual, value| residual + value);
            layer.output_norm.apply(hidden);
        }
    }
}

impl Layer {
    fn load(tensor: Tensors, index: usize) -> Result<Self> {
        let path = |name: &str| format!("encoder.layer.{index}.{name}");
        Ok(Self {
            query_key_value: dense(
                tensor,
                &["query", "key", "value"].map(|part| path(&format!("attention.self.{part}"))),
            )?,
            attention_output: dense(tensor, &[path("attention.output.dense")])?,
            attention_norm: norm(tensor, &path("attention.output.LayerNorm"))?,
            expand: dense(tensor, &[path("intermediate.dense")])?,
            contract: dense(tensor, &[path("output.dense")])?,
            output_norm: norm(tensor, &path("output.LayerNorm"))?,
        })
    }
}

/// One layer that gives the outputs of all the named ones, side by side.
fn dense(tensor: Tensors, names: &[String]) -> Result<Dense> {
    let (mut weights, mut biases) = (Vec::new(), Vec::new());
    for name in names {
        weights.extend(tensor(&format!("{name}.weight"))?);
        biases.extend(tensor(&format!("{name}.bias"))?);
    }
    Ok(Dense::new(&weights, biases))
}

fn norm(tensor: Tensors, name: &str) -> Result<Norm> {
    Ok(Norm { gains: tensor(&format!("{name}.weight"))?, biases: tensor(&format!("{name}.bias"))? })
}
