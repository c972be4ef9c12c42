//! A model service on loopback.
