//! The release gate, for a folder of skills and for stored skills alike.

pub mod changes;
pub mod folder;
pub mod generate;
pub mod jobs;
pub mod options;
mod plan;
pub mod release;
pub mod report;
pub mod run;
mod shelf;
pub mod stored;

use std::sync::Arc;

use super::Engine;
use super::analysts::Model;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::gate::ruling::Policy;
use crate::domain::ids::SkillId;
use crate::domain::progress::SharedProgress;
use crate::domain::settings::Settings;
use crate::models::cap::{Cap, Capped};
use crate::models::chat::Chat;
use crate::models::evals::agent::Agent;
use crate::models::meter::Meter;
use crate::models::pacer::Pacer;
pub use plan::Estimate;
pub use shelf::Shelf;

/// What one command or job tests skills with. It needs no database.
pub struct Bench<'a> {
    pub settings: &'a Settings,
    pub progress: SharedProgress,
    /// Takes the model's place as the runner.
    pub agent: Option<Agent>,
    /// For all skills together.
    pub cap: Cap,
    /// Made when a folder first needs it.
    own_model: tokio::sync::OnceCell<Option<(Chat, Arc<Pacer>)>>,
}

/// The model that writes, runs and judges the cases of one skill.
enum Examiner<'a> {
    Own(&'a Chat, Arc<Pacer>),
    /// It shares its limits and budgets with all other work in the database.
    Users(Model<'a>, SkillId),
}

impl<'a> Bench<'a> {
    pub fn new(settings: &'a Settings, progress: SharedProgress, max_tokens: Option<u64>) -> Self {
        Self { settings, progress, agent: None, cap: Cap::new(max_tokens), own_model: Default::default() }
    }

    pub fn of(engine: &'a Engine, max_tokens: Option<u64>) -> Self {
        Self::new(&engine.settings, engine.progress.clone(), max_tokens)
    }

    async fn examiner<'b>(&'b self, shelf: &Shelf<'b>) -> Result<Option<Examiner<'b>>> {
        if let Shelf::Stored(engine, skill) = shelf {
            return Ok(engine.model_for(skill.user).await?.map(|model| Examiner::Users(model, skill.id)));
        }
        let paced = |chat: Chat| {
            let pacer = Arc::new(Pacer::new(chat.account()));
            (chat, pacer)
        };
        let own =
            self.own_model.get_or_try_init(|| async { Chat::new(&self.settings.model).map(|chat| chat.map(paced)) });
        Ok(own.await?.as_ref().map(|(chat, pacer)| Examiner::Own(chat, pacer.clone())))
    }

    async fn policy(&self, shelf: &Shelf<'_>) -> Result<Policy> {
        self.settings.gate.validate()?;
        let model = match shelf {
            Shelf::Folder(_) => self.settings.model.name.as_deref().map(|name| name.trim().to_owned()),
            Shelf::Stored(engine, skill) => engine.model_name(skill.user).await?,
        };
        Ok(Policy { thresholds: self.settings.gate, model, command: self.agent.as_ref().map(Agent::id) })
    }

    /// Whether every further call would end the same way.
    pub fn must_stop(&self, error: &Error) -> bool {
        self.cap.is_reached() || matches!(error.kind, ErrorKind::Refused | ErrorKind::Throttled | ErrorKind::Waiting)
    }
}

impl Examiner<'_> {
    fn chat(&self) -> &Chat {
        match self {
            Self::Own(chat, _) => chat,
            Self::Users(model, _) => &model.chat,
        }
    }

    /// One for each step, since a meter checks the day's budget only before its first call.
    fn meter<'a>(&'a self, cap: &'a Cap) -> Capped<'a> {
        let meter: Arc<dyn Meter + 'a> = match self {
            Self::Own(_, pacer) => pacer.clone(),
            Self::Users(model, skill) => Arc::new(model.meter("evals", Some(*skill))),
        };
        Capped::new(meter, cap)
    }
}

fn no_model() -> Error {
    Error::usage("evals need a model, and none is configured")
        .with_hint("Set SKILLMILL_MODEL_URL and SKILLMILL_MODEL. `evals run` can also take an agent as its --runner.")
}
