//! The soul: observing how a user likes to work, and evolving their profile and recipes from that.

pub mod arena;
pub mod automatic;
pub mod evolve;
pub(super) mod forgetting;
pub mod observe;
pub mod projection;
pub mod recipes;
pub(super) mod recover;
pub mod state;
pub mod versions;

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// A limit, or a missing approval, stands in the way.
    Blocked,
}

pub fn to_yaml(value: &impl Serialize) -> String {
    serde_yaml::to_string(value).expect("the soul's types serialise")
}
