//! Cuts a stream into its top-level JSON objects, within the limits, and finds its feet again after a broken one.
//!
//! A JSON parser cannot do this: it stops at the first fault, and holds a value whole before its size is known.

use std::io::BufRead;

use super::input::{Input, Position};
use crate::formats::limits::{self, MAX_CONVERSATION_BYTES, MAX_JSON_VALUES, MAX_NESTING};
use crate::formats::source::unreadable;

const CUT_SHORT: &str = "invalid JSON: the object is cut short, or lacks a quote, comma or bracket";

pub struct Record {
    pub line: u64,
    /// Up to the fault, if there is one.
    pub(super) bytes: Vec<u8>,
    pub(super) fault: Option<String>,
}

impl Record {
    fn faulty(line: u64, fault: impl Into<String>) -> Self {
        Self { line, bytes: Vec::new(), fault: Some(fault.into()) }
    }

    pub fn is_cut_short(&self) -> bool {
        self.fault.as_deref() == Some(CUT_SHORT)
    }

    fn fail(&mut self, fault: impl Into<String>) {
        self.fault.get_or_insert_with(|| fault.into());
    }

    fn keep(&mut self, bytes: &[u8]) {
        if self.fault.is_none() && self.bytes.len() + bytes.len() > MAX_CONVERSATION_BYTES {
            self.fail(limits::too_many_bytes());
        }
        if self.fault.is_none() {
            self.bytes.extend_from_slice(bytes);
        }
    }
}

pub struct Records<'a> {
    input: Input<'a>,
    /// The line on which the enclosing array opened.
    array: Option<u64>,
    last_stray_line: u64,
}

impl<'a> Records<'a> {
    pub fn new(reader: Box<dyn BufRead + 'a>) -> Self {
        Self { input: Input::new(reader), array: None, last_stray_line: 0 }
    }

    fn object(&mut self) -> Record {
        let start = self.input.position;
        let mut record = Record { line: start.line, bytes: Vec::new(), fault: None };
        let mut syntax = Syntax::default();
        // The first later line that is indented no deeper. If this object proves broken, the next one began there.
        let mut rival: Option<(Position, usize)> = None;
        while let Some(byte) = self.input.peek() {
            let here = self.input.position;
            let opens_line = here.line > start.line && here.in_indent && !byte.is_ascii_whitespace();
            if opens_line && here.indent <= start.indent && !matches!(byte, b'}' | b']') {
                rival.get_or_insert((here, record.bytes.len()));
            }
            if record.fault.is_some() && rival.is_some() {
                break;
            }
            self.input.advance(byte);
            // A rewind needs every byte since the rival, even the one that passes the limit.
            if record.fault.is_none() {
                record.bytes.push(byte);
            }
            if let Err(fault) = syntax.step(byte) {
                record.fail(fault);
            }
            record.keep(&[]);
            if syntax.depth == 0 {
                return record;
            }
            if syntax.in_string && !syntax.escaped && rival.is_none() {
                let ahead = self.input.ahead();
                let plain = ahead.iter().position(|byte| matches!(byte, b'"' | b'\\' | b'\n' | 0));
                let plain = plain.unwrap_or(ahead.len());
                record.keep(&ahead[..plain]);
                self.input.pass(plain);
            }
        }
        match rival {
            Some((position, offset)) => self.input.rewind(position, &record.bytes.split_off(offset)),
            // The same cut left the array open, and is reported once.
            None => self.array = None,
        }
        record.fail(CUT_SHORT);
        record
    }

    /// Passes something that is no object: an element of the array, or else the rest of the line.
    fn pass_stray(&mut self, first: u8) {
        self.input.advance(first);
        let in_array = self.array.is_some();
        let is_stray = |byte: &u8| *byte != b'\n' && !(in_array && matches!(byte, b',' | b']'));
        while let Some(byte) = self.input.peek().filter(is_stray) {
            self.input.advance(byte);
        }
    }
}

impl Iterator for Records<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        while let Some(byte) = self.input.peek() {
            let line = self.input.position.line;
            match byte {
                b'{' => return Some(self.object()),
                b'[' if self.array.is_none() => self.array = Some(line),
                b']' if self.array.is_some() => self.array = None,
                // Files joined end to end have a byte order mark between their objects.
                b' ' | b'\t' | b'\r' | b'\n' | b',' | 0xEF | 0xBB | 0xBF => {}
                _ => {
                    self.pass_stray(byte);
                    if std::mem::replace(&mut self.last_stray_line, line) == line {
                        continue;
                    }
                    return Some(Record::faulty(line, "expected a JSON object"));
                }
            }
            self.input.advance(byte);
        }
        if let Some(error) = self.input.error.take() {
            return Some(Record::faulty(self.input.position.line, unreadable(&error)));
        }
        let line = self.array.take().filter(|line| *line != self.last_stray_line)?;
        Some(Record::faulty(line, "invalid JSON: the array is never closed, so the file may be cut short"))
    }
}

/// About how many values JSON text holds, without building any.
pub fn count_values(json: &[u8]) -> usize {
    let mut syntax = Syntax::default();
    json.iter().for_each(|byte| drop(syntax.step(*byte)));
    syntax.values
}

/// Just enough of JSON's grammar to see where an object ends, or that it never will.
#[derive(Default)]
struct Syntax {
    depth: usize,
    values: usize,
    in_string: bool,
    escaped: bool,
    after_value: bool,
}

impl Syntax {
    fn step(&mut self, byte: u8) -> Result<(), String> {
        if self.in_string {
            let was_escaped = std::mem::take(&mut self.escaped);
            self.escaped = byte == b'\\' && !was_escaped;
            self.in_string = byte != b'\n' && (byte != b'"' || was_escaped);
            return if byte == b'\n' { Err(CUT_SHORT.into()) } else { Ok(()) };
        }
        if byte.is_ascii_whitespace() {
            return Ok(());
        }
        let after_value = std::mem::replace(&mut self.after_value, !matches!(byte, b'[' | b':' | b','));
        match byte {
            b'"' => self.in_string = true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.values += usize::from(matches!(byte, b'{' | b'[' | b','));
        match byte {
            b'{' if after_value => Err(CUT_SHORT.into()),
            b'{' | b'[' if self.depth == MAX_NESTING + 1 => {
                Err(format!("the JSON is nested deeper than the limit of {MAX_NESTING} levels"))
            }
            b'{' | b'[' | b',' if self.values == MAX_JSON_VALUES + 1 => {
                Err(format!("the object holds more than the limit of {MAX_JSON_VALUES} values; split it"))
            }
            _ => Ok(()),
        }
    }
}
