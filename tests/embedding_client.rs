//! embedding_client
