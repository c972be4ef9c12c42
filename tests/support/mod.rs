//! What the tests share.

pub mod archive;
pub mod calls;
pub mod claude_log;
pub mod dice;
pub mod examiner;
pub mod home;
pub mod model_service;
pub mod mutation;
pub mod played;
pub mod server;
pub mod superuser;
pub mod talk;
pub mod worker;
