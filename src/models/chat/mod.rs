//! Chat clients.
