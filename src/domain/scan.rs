//! The security scanner.
