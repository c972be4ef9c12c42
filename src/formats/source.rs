//! An open file as a stream of UTF-8, with its first bytes at hand for telling its format.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::limits::{self, MAX_CONVERSATION_BYTES};

const HEAD_BYTES: usize = 8 << 10;

pub const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

pub struct Source<'a> {
    /// The file's name without its extension.
    pub stem: String,
    /// In lower case.
    pub extension: String,
    /// The first bytes, without NULs or leading blanks.
    pub head: String,
    pub reader: Box<dyn BufRead + 'a>,
    ends_in_head: bool,
}

impl<'a> Source<'a> {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::new(path, File::open(path)?)
    }

    pub fn new(path: &Path, bytes: impl Read + 'a) -> io::Result<Self> {
        let mut file = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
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

    /// All of a file that is one conversation, or the line and cause of its fault.
    pub fn into_text(self) -> Result<String, (Option<u64>, String)> {
        let mut bytes = Vec::new();
        let mut limited = self.reader.take(MAX_CONVERSATION_BYTES as u64 + 1);
        limited.read_to_end(&mut bytes).map_err(|error| (None, unreadable(&error)))?;
        if bytes.len() > MAX_CONVERSATION_BYTES {
            return Err((None, limits::too_many_bytes()));
        }
        bytes.retain(|byte| *byte != 0);
        String::from_utf8(bytes).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
            (Some(line as u64), NOT_UTF8.into())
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
