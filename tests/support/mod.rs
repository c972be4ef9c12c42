//! What the tests share.

pub mod home;
pub mod model_service;
pub mod played;
pub mod server;
pub mod superuser;
pub mod talk;
