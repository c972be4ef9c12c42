//! The model's BERT encoder, over a batch packed into one matrix with a row for each token and no padding.

use std::path::Path;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Result, Tensor};
use candle_nn::ops::{layer_norm, softmax_last_dim};

const LAYERS: usize = 12;
const HEADS: usize = 12;
const WIDTH: usize = 384;
const HEAD_WIDTH: usize = WIDTH / HEADS;
const NORM_EPSILON: f32 = 1e-12;
const WORD_TABLE: &str = "embeddings.word_embeddings.weight";
/// candle hands arithmetic on more values than this to one spinning, process-wide pool, where workers would
/// queue behind each other. Tiles under it also stay in the processor's cache.
const TILE_VALUES: usize = 64 * 1024 - 1;

pub struct Encoder {
    /// The word table is four fifths of the file. It stays mapped, so only the rows in use take memory.
    file: MmapedSafetensors,
    /// What each position adds to a word, with the single token type folded in.
    positions: Tensor,
    norm: Affine,
    layers: Vec<Layer>,
}

struct Layer {
    query_key_value: Affine,
    attention_output: Affine,
    attention_norm: Affine,
    expand: Affine,
    contract: Affine,
    output_norm: Affine,
}

struct Affine {
    weight: Tensor,
    bias: Tensor,
}

/// Neighbouring texts of one length, whose attention is computed together.
struct Run {
    first_row: usize,
    texts: usize,
    length: usize,
}

impl Encoder {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: the file is only ever replaced by renaming, never written in place.
        let map = || unsafe { MmapedSafetensors::new(path) };
        let file = map()?;
        let positions = file.load("embeddings.position_embeddings.weight", &Device::Cpu)?;
        let token_type = file.load("embeddings.token_type_embeddings.weight", &Device::Cpu)?.get(0)?;
        let positions = positions.narrow(0, 0, super::MAX_TOKENS)?.broadcast_add(&token_type)?;
        let norm = Affine::load(&file, "embeddings.LayerNorm")?;
        let layers = (0..LAYERS).map(|index| Layer::load(&file, index)).collect::<Result<_>>()?;
        // A fresh mapping lets go of the pages that were just copied.
        Ok(Self { file: map()?, positions, norm, layers })
    }

    /// The mean of each text's token vectors. It is quickest when texts of one length are next to each other.
    pub fn encode(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let (mut runs, mut first_row) = (Vec::new(), 0);
        for run in texts.chunk_by(|one, other| one.len() == other.len()) {
            runs.push(Run { first_row, texts: run.len(), length: run[0].len() });
            first_row += run.len() * run[0].len();
        }
        let mut hidden = self.look_up(texts)?;
        for layer in &self.layers {
            hidden = layer.forward(&hidden, &runs)?;
        }
        let means: Vec<_> = runs.iter().map(|run| run.select(&hidden)?.mean(1)).collect::<Result<_>>()?;
        Tensor::cat(&means, 0)?.to_vec2()
    }

    fn look_up(&self, texts: &[Vec<u32>]) -> Result<Tensor> {
        const ROW_BYTES: usize = WIDTH * size_of::<f32>();
        let table = self.file.get(WORD_TABLE)?;
        let embed = |ids: &Vec<u32>| {
            let rows: Vec<&[u8]> =
                ids.iter().map(|&id| &table.data()[id as usize * ROW_BYTES..][..ROW_BYTES]).collect();
            let words = Tensor::from_raw_buffer(&rows.concat(), DType::F32, &[ids.len(), WIDTH], &Device::Cpu)?;
            words + self.positions.narrow(0, 0, ids.len())?
        };
        self.norm.normalize(&Tensor::cat(&texts.iter().map(embed).collect::<Result<Vec<_>>>()?, 0)?)
    }
}

impl Layer {
    fn load(file: &MmapedSafetensors, index: usize) -> Result<Self> {
        let part = |name| Affine::load(file, &format!("encoder.layer.{index}.{name}"));
        let (query, key, value) =
            (part("attention.self.query")?, part("attention.self.key")?, part("attention.self.value")?);
        // Scaling the queries here saves scaling the attention scores in every batch.
        let scale = (HEAD_WIDTH as f64).sqrt().recip();
        Ok(Self {
            query_key_value: Affine {
                weight: Tensor::cat(&[query.weight.affine(scale, 0.0)?, key.weight, value.weight], 0)?,
                bias: Tensor::cat(&[query.bias.affine(scale, 0.0)?, key.bias, value.bias], 0)?,
            },
            attention_output: part("attention.output.dense")?,
            attention_norm: part("attention.output.LayerNorm")?,
            expand: part("intermediate.dense")?,
            contract: part("output.dense")?,
            output_norm: part("output.LayerNorm")?,
        })
    }

    fn forward(&self, input: &Tensor, runs: &[Run]) -> Result<Tensor> {
        let projected = self.query_key_value.project(input, |tile, _| Ok(tile))?;
        let attended: Vec<_> = runs.iter().map(|run| run.attend(&projected)).collect::<Result<_>>()?;
        let hidden = self.attention_output.project_onto(&Tensor::cat(&attended, 0)?, input, &self.attention_norm)?;
        let expanded = self.expand.project(&hidden, |tile, _| gelu(&tile))?;
        self.contract.project_onto(&expanded, &hidden, &self.output_norm)
    }
}

impl Affine {
    fn load(file: &MmapedSafetensors, name: &str) -> Result<Self> {
        let load = |part| file.load(&format!("{name}.{part}"), &Device::Cpu);
        Ok(Self { weight: load("weight")?, bias: load("bias")? })
    }

    fn normalize(&self, input: &Tensor) -> Result<Tensor> {
        layer_norm(input, &self.weight, &self.bias, NORM_EPSILON)
    }

    /// A dense layer. `finish` gets each tile of the output, and the row at which it starts.
    fn project(&self, input: &Tensor, finish: impl Fn(Tensor, usize) -> Result<Tensor>) -> Result<Tensor> {
        let product = input.matmul(&self.weight.t()?)?;
        let (rows, columns) = product.dims2()?;
        let step = TILE_VALUES / columns;
        let tile =
            |first: usize| finish(product.narrow(0, first, step.min(rows - first))?.broadcast_add(&self.bias)?, first);
        Tensor::cat(&(0..rows).step_by(step).map(tile).collect::<Result<Vec<_>>>()?, 0)
    }

    /// A dense layer whose output is added to `residual` and normalised.
    fn project_onto(&self, input: &Tensor, residual: &Tensor, norm: &Self) -> Result<Tensor> {
        self.project(input, |tile, first| norm.normalize(&(residual.narrow(0, first, tile.dim(0)?)? + tile)?))
    }
}

impl Run {
    /// This run's rows, as (text, token, column).
    fn select(&self, packed: &Tensor) -> Result<Tensor> {
        packed.narrow(0, self.first_row, self.texts * self.length)?.reshape((self.texts, self.length, ()))
    }

    fn attend(&self, projected: &Tensor) -> Result<Tensor> {
        let heads = self.select(projected)?.reshape((self.texts, self.length, 3, HEADS, HEAD_WIDTH))?;
        let heads = heads.permute((2, 0, 3, 1, 4))?.contiguous()?;
        let (queries, keys, values) = (heads.get(0)?, heads.get(1)?, heads.get(2)?);
        let weights = softmax_last_dim(&queries.matmul(&keys.t()?)?)?;
        weights.matmul(&values)?.transpose(1, 2)?.reshape(((), WIDTH))
    }
}

/// The tanh approximation of GELU, written as x / (1 + e^(-2u)) because `exp` is far cheaper than `tanh` or `erf`.
fn gelu(x: &Tensor) -> Result<Tensor> {
    let factor = -2.0 * std::f64::consts::FRAC_2_PI.sqrt();
    let exponent = (x.sqr()?.affine(0.044715 * factor, factor)? * x)?;
    x / exponent.exp()?.affine(1.0, 1.0)?
}
