//! Splits text into the model's word pieces.
//!
//! The `tokenizers` crate gives the same pieces, but first builds a trie of all 250,000, which every short
//! command would pay for in time and memory. A hash table is enough for texts this short.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use spm_precompiled::Precompiled;

use crate::domain::error::{Context, Result};

const START: u32 = 0;
const END: u32 = 2;
const UNKNOWN: u32 = 3;
const WORD_START: char = '▁';
const LONGEST_PIECE: usize = 16;
/// How much less likely an unknown character is than the rarest piece.
const UNKNOWN_PENALTY: f64 = 10.0;

#[derive(Deserialize)]
struct TokenizerFile {
    normalizer: Precompiled,
    model: Unigram,
}

#[derive(Deserialize)]
struct Unigram {
    vocab: Vec<(Box<str>, f64)>,
}

#[derive(Clone, Copy)]
struct Piece {
    id: u32,
    log_probability: f64,
}

/// The last piece of the likeliest split up to some character.
#[derive(Clone, Copy)]
struct Step {
    id: u32,
    start: usize,
    log_probability: f64,
}

pub struct Tokenizer {
    normalizer: Precompiled,
    pieces: HashMap<Box<str>, Piece>,
    unknown: Piece,
}

impl Tokenizer {
    pub fn load(path: &Path) -> Result<Self> {
        let reading = format!("reading {}", path.display());
        let text = std::fs::read_to_string(path).context(&reading)?;
        let TokenizerFile { normalizer, model } = serde_json::from_str(&text).context(&reading)?;
        let (mut pieces, mut rarest) = (HashMap::with_capacity(model.vocab.len()), 0.0_f64);
        for (id, (text, log_probability)) in (0..).zip(model.vocab) {
            // Markers such as `<s>` have no probability. In a text they are plain characters.
            if log_probability < 0.0 {
                pieces.insert(text, Piece { id, log_probability });
                rarest = rarest.min(log_probability);
            }
        }
        Ok(Self { normalizer, pieces, unknown: Piece { id: UNKNOWN, log_probability: rarest - UNKNOWN_PENALTY } })
    }

    /// At most `limit` ids, counting the start and end markers.
    pub fn encode(&self, text: &str, limit: usize) -> Vec<u32> {
        let text = self.normalizer.normalize_string(text);
        let pieces = text.split_whitespace().flat_map(|word| self.split(&format!("{WORD_START}{word}")));
        std::iter::once(START).chain(pieces.take(limit - 2)).chain([END]).collect()
    }

    /// The likeliest split of a word, by the Viterbi algorithm.
    fn split(&self, word: &str) -> Vec<u32> {
        let offsets: Vec<usize> = word.char_indices().map(|(offset, _)| offset).chain([word.len()]).collect();
        let mut best = vec![Step { id: UNKNOWN, start: 0, log_probability: f64::NEG_INFINITY }; offsets.len()];
        best[0].log_probability = 0.0;
        for end in 1..offsets.len() {
            for start in end.saturating_sub(LONGEST_PIECE)..end {
                let known = self.pieces.get(&word[offsets[start]..offsets[end]]);
                let Some(piece) = known.or((end - start == 1).then_some(&self.unknown)) else { continue };
                let log_probability = best[start].log_probability + piece.log_probability;
                if log_probability > best[end].log_probability {
                    best[end] = Step { id: piece.id, start, log_probability };
                }
            }
        }
        let steps = std::iter::successors(best.last(), |step| (step.start > 0).then(|| &best[step.start]));
        let mut ids: Vec<u32> = steps.map(|step| step.id).collect();
        ids.reverse();
        ids.dedup_by(|next, previous| *next == UNKNOWN && *previous == UNKNOWN);
        ids
    }
}
