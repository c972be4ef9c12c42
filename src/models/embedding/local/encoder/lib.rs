//! The embedding model's BERT encoder, over a batch packed into one matrix with a row for each token and no padding.
//!
//! A text gives the same bits in any batch and on any processor: the dense layers sum integers, and the rest is
//! floating point in a fixed order. Whatever [`Encoder::forward`] calls is inlined, so that it is compiled once for
//! each set of vector instructions.

mod attention;
mod dense;
mod kernels;
mod pointwise;
mod weights;

use std::io::Result;
use std::path::Path;

use self::dense::Dense;
use self::kernels::Kernel;
use self::pointwise::{Norm, gelu};
use self::weights::{Weights, WordTable};

/// The length that the model was trained on, with the two markers around a text.
pub const MAX_TOKENS: usize = 128;
const LAYERS: usize = 12;
const WIDTH: usize = 384;

pub struct Encoder {
    words: WordTable,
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
    /// Reads a safetensors file.
    pub fn load(path: &Path) -> Result<Self> {
        let weights = Weights::open(path)?;
        let token_type = weights.tensor("embeddings.token_type_embeddings.weight")?;
        let positions = weights.tensor("embeddings.position_embeddings.weight")?;
        Ok(Self {
            positions: positions.iter().zip(token_type[..WIDTH].iter().cycle()).map(|(own, all)| own + all).collect(),
            norm: weights.norm("embeddings.LayerNorm")?,
            layers: (0..LAYERS).map(|index| Layer::load(&weights, index)).collect::<Result<_>>()?,
            words: weights.into_word_table("embeddings.word_embeddings.weight")?,
        })
    }

    /// The mean of each text's token vectors. A text has from 1 to [`MAX_TOKENS`] tokens.
    pub fn encode(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let mut hidden = self.words.rows(texts.iter().flatten().copied())?;
        let lengths: Vec<usize> = texts.iter().map(Vec::len).collect();
        let positions = lengths.iter().flat_map(|length| &self.positions[..length * WIDTH]);
        hidden.iter_mut().zip(positions).for_each(|(value, position)| *value += position);
        self.forward_natively(&mut hidden, &lengths);
        let mut rows = hidden.chunks_exact(WIDTH);
        let mean = |&length: &usize| {
            let mut sum = vec![0.0; WIDTH];
            for row in rows.by_ref().take(length) {
                sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value / length as f32);
            }
            sum
        };
        Ok(lengths.iter().map(mean).collect())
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
    fn load(weights: &Weights, index: usize) -> Result<Self> {
        let path = |name: &str| format!("encoder.layer.{index}.{name}");
        Ok(Self {
            query_key_value: weights
                .dense(&["query", "key", "value"].map(|part| path(&format!("attention.self.{part}"))))?,
            attention_output: weights.dense(&[path("attention.output.dense")])?,
            attention_norm: weights.norm(&path("attention.output.LayerNorm"))?,
            expand: weights.dense(&[path("intermediate.dense")])?,
            contract: weights.dense(&[path("output.dense")])?,
            output_norm: weights.norm(&path("output.LayerNorm"))?,
        })
    }
}
