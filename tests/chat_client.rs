//! chat_client
