//! embedded_server
