//! A stream of bytes that counts its lines and can take bytes back.

use std::collections::VecDeque;
use std::io::{self, BufRead};

pub struct Input<'a> {
    reader: Box<dyn BufRead + 'a>,
    returned: VecDeque<u8>,
    pub position: Position,
    /// A failed read ends the stream and is kept here.
    pub error: Option<io::Error>,
    has_failed: bool,
}

#[derive(Clone, Copy)]
pub struct Position {
    pub line: u64,
    /// The number of blanks that open the line.
    pub indent: usize,
    pub in_indent: bool,
}

impl<'a> Input<'a> {
    pub fn new(reader: Box<dyn BufRead + 'a>) -> Self {
        let position = Position { line: 1, indent: 0, in_indent: true };
        Self { reader, returned: VecDeque::new(), position, error: None, has_failed: false }
    }

    /// Some of the bytes ahead, and none only at the end.
    pub fn ahead(&mut self) -> &[u8] {
        if !self.returned.is_empty() || self.has_failed {
            return self.returned.as_slices().0;
        }
        self.reader.fill_buf().unwrap_or_else(|error| {
            (self.error, self.has_failed) = (Some(error), true);
            &[]
        })
    }

    /// The next byte that is not a NUL.
    pub fn peek(&mut self) -> Option<u8> {
        while *self.ahead().first()? == 0 {
            self.pass(1);
        }
        self.ahead().first().copied()
    }

    /// Moves past the byte that `peek` gave.
    pub fn advance(&mut self, byte: u8) {
        self.pass(1);
        match byte {
            b'\n' => self.position = Position { line: self.position.line + 1, indent: 0, in_indent: true },
            b' ' | b'\t' | b'\r' => self.position.indent += usize::from(self.position.in_indent),
            _ => self.position.in_indent = false,
        }
    }

    /// Moves past bytes from `ahead` that hold no line break.
    pub fn pass(&mut self, count: usize) {
        if self.returned.is_empty() { self.reader.consume(count) } else { self.returned.consume(count) }
    }

    /// Goes back to `position`, where `bytes` began.
    pub fn rewind(&mut self, position: Position, bytes: &[u8]) {
        bytes.iter().rev().for_each(|byte| self.returned.push_front(*byte));
        self.position = position;
    }
}
