//! An open file as a stream of UTF-8, with its first bytes at hand for telling its format.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

const HEAD_BYTES: usize = 8 << 10;

pub const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

pub struct Source {
    /// The file's name without its extension.
    pub stem: String,
    /// In lower case.
    pub extension: String,
    /// The first bytes, without NULs or leading blanks.
    pub head: String,
    pub reader: Box<dyn BufRead>,
    ends_in_head: bool,
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
        let mut head = Vec::new();
        file.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        Ok(Self {
            stem: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            extension: path.extension().unwrap_or_default().to_string_lossy().to_lowercase(),
            head: String::from_utf8_lossy(&head).replace('\0', "").trim_start().into(),
            ends_in_head: head.len() < HEAD_BYTES,
            reader: Box::new(BufReader::with_capacity(64 << 10, Cursor::new(head).chain(file))),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.ends_in_head && self.head.is_empty()
    }
}

pub fn unreadable(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".into(),
        _ => format!("cannot be read: {error}"),
    }
}
