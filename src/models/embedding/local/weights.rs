//! Reads the model's tensors from its file.

use std::fs::File;
use std::io::{Error, ErrorKind, Read, Result, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use memmap2::Mmap;
use safetensors::SafeTensors;
use safetensors::tensor::Metadata;

use super::encoder::WIDTH;

pub struct Weights {
    file: File,
    mapped: Mmap,
    data_start: usize,
    index: Metadata,
}

/// It is four fifths of the file, so its rows are read as they are needed and take no memory.
pub struct WordTable {
    file: Mutex<File>,
    start: usize,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        // SAFETY: the file is only ever replaced by renaming, never written in place.
        let mapped = unsafe { Mmap::map(&file) }?;
        let (header, index) = SafeTensors::read_metadata(&mapped).map_err(Error::other)?;
        Ok(Self { file, mapped, data_start: size_of::<u64>() + header, index })
    }

    pub fn tensor(&self, name: &str) -> Result<Vec<f32>> {
        Ok(floats(&self.mapped[self.place(name)?]))
    }

    pub fn into_word_table(self) -> Result<WordTable> {
        Ok(WordTable { start: self.place("embeddings.word_embeddings.weight")?.start, file: Mutex::new(self.file) })
    }

    fn place(&self, name: &str) -> Result<std::ops::Range<usize>> {
        let missing = || Error::new(ErrorKind::InvalidData, format!("it has no tensor {name}"));
        let (start, end) = self.index.info(name).ok_or_else(missing)?.data_offsets;
        Ok(self.data_start + start..self.data_start + end)
    }
}

impl WordTable {
    pub fn rows(&self, ids: impl Iterator<Item = u32>) -> Result<Vec<f32>> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut rows, mut row) = (Vec::new(), [0; WIDTH * size_of::<f32>()]);
        for id in ids {
            file.seek(SeekFrom::Start((self.start + id as usize * row.len()) as u64))?;
            file.read_exact(&mut row)?;
            rows.extend(floats(&row));
        }
        Ok(rows)
    }
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect()
}
