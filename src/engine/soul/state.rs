//! A user's soul as it is stored, and as it is shown.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::types::Json;
use utoipa::ToSchema;

use super::to_yaml;
use crate::db::{Lock, UserTx, sql};
use crate::domain::error::{Error, Result, without_values};
use crate::domain::ids::UserId;
use crate::domain::soul::facet::Facet;
use crate::domain::soul::matrix::{Dimension, Direction, Move, Soul, Values};
use crate::domain::soul::profile::with_commitments;
use crate::domain::soul::settings::SoulSettings;
use crate::engine::Engine;

pub(super) const AGENT: &str = "skillmill";

/// A user's soul, locked until it is committed or dropped.
pub(super) struct Sitting<'a> {
    pub tx: UserTx,
    /// The id that the SQL functions know the user by.
    pub user: String,
    pub soul: Soul,
    pub settings: &'a SoulSettings,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct StoredFacet {
    pub memory_id: i64,
    #[serde(skip)]
    pub applied: bool,
    #[serde(flatten)]
    pub facet: Facet,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SoulQuote {
    pub session_id: String,
    pub direction: Direction,
    pub quote: String,
}

#[derive(Debug, Serialize, Deserialize, sqlx::FromRow, ToSchema)]
pub struct ShownMove {
    pub dimension: Dimension,
    pub old_value: f64,
    pub new_value: f64,
    pub reason: String,
    pub moved_at: DateTime<Utc>,
    #[serde(skip)]
    pub facets: Vec<i64>,
    /// Without those of forgotten conversations.
    #[sqlx(skip)]
    pub quotes: Vec<SoulQuote>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Drift {
    pub dimension: Dimension,
    pub approved: f64,
    pub served: f64,
    pub value: f64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ShownSoul {
    pub personality: Values,
    pub emotion: Values,
    /// The observations that have not moved a value yet.
    pub buffers: BTreeMap<Dimension, Vec<SoulQuote>>,
    /// Oldest first.
    pub moves: Vec<ShownMove>,
    pub awaiting_approval: Vec<Drift>,
    /// What is served. Null until the first has been made.
    pub profile: Option<String>,
    pub version_tag: Option<String>,
    pub observes_by_itself: bool,
}

pub(super) async fn load(tx: &mut UserTx) -> Result<(String, Soul)> {
    let load = "SELECT external_id, jsonb_strip_nulls(jsonb_build_object('values', personality || emotion, 'buffers', buffers, 'synthesis', synthesis)) \
        FROM user_evolution_config LEFT JOIN get_soul_state(external_id) ON true";
    let (user, soul): (String, Value) = sqlx::query_as(load).fetch_one(&mut **tx).await?;
    let unreadable =
        |error| Error::invalid(format!("the row in soul_states cannot be read: {}", without_values(&error)));
    Ok((user, serde_json::from_value(soul).map_err(unreadable)?))
}

/// Newest first. Of one that was stored through SQL in another form, only the conversation and the time count.
pub(super) async fn facets(tx: &mut UserTx, limit: Option<u16>) -> Result<Vec<StoredFacet>> {
    let rows: Vec<(i64, bool, Value)> =
        sqlx::query_as(sql!("soul/facets")).bind(limit.map(i32::from)).fetch_all(&mut **tx).await?;
    let stored = |(memory_id, applied, facet): (i64, bool, Value)| {
        let bare = json!({"session_id": facet["session_id"], "timestamp": facet["timestamp"], "user": facet["user"]});
        StoredFacet {
            memory_id,
            applied,
            facet: Facet::deserialize(facet).or(Facet::deserialize(bare)).unwrap_or_default(),
        }
    };
    Ok(rows.into_iter().map(stored).collect())
}

pub(super) fn quotes(
    facets: &[StoredFacet],
    ids: impl IntoIterator<Item = i64>,
    dimension: Dimension,
) -> Vec<SoulQuote> {
    let quote = |id| {
        let facet = &facets.iter().find(|stored| stored.memory_id == id)?.facet;
        let asked = facet.proposed_adjustments.iter().find(|asked| asked.dimension == dimension)?;
        Some(SoulQuote {
            session_id: facet.session_id.clone(),
            direction: asked.direction,
            quote: asked.evidence.clone(),
        })
    };
    ids.into_iter().filter_map(quote).collect()
}

pub(super) async fn moves(tx: &mut UserTx, facets: &[StoredFacet]) -> Result<Vec<ShownMove>> {
    let mut moves: Vec<ShownMove> = sqlx::query_as("SELECT * FROM soul_moves ORDER BY id").fetch_all(&mut **tx).await?;
    moves.iter_mut().for_each(|moved| moved.quotes = quotes(facets, moved.facets.clone(), moved.dimension));
    Ok(moves)
}

pub(super) fn awaiting_approval(soul: &Soul, settings: &SoulSettings) -> Vec<Drift> {
    let drift = |dimension| {
        let [approved, served, value] =
            [&soul.synthesis.approved, &soul.synthesis.served, &soul.values].map(|values| values.get(dimension));
        Drift { dimension, approved, served, value }
    };
    Dimension::ALL.into_iter().filter(|dimension| soul.needs_approval(*dimension, settings)).map(drift).collect()
}

pub(in crate::engine) async fn traits_awaiting_approval(engine: &Engine, tx: &mut UserTx) -> Result<usize> {
    Ok(awaiting_approval(&load(tx).await?.1, &engine.settings.soul).len())
}

impl<'a> Sitting<'a> {
    pub async fn begin(engine: &'a Engine, user: UserId) -> Result<Self> {
        Self::within(engine.db.begin(user).await?, &engine.settings.soul).await
    }

    pub async fn within(mut tx: UserTx, settings: &'a SoulSettings) -> Result<Self> {
        tx.lock(Lock::Soul).await?;
        let (user, soul) = load(&mut tx).await?;
        Ok(Self { tx, user, soul, settings })
    }

    /// `reason` must quote no conversation.
    pub async fn record(&mut self, moved: Move, reason: &str) -> Result<()> {
        let record = sqlx::query(
            "INSERT INTO soul_moves (dimension, old_value, new_value, reason, facets) VALUES ($1, $2, $3, $4, $5)",
        );
        record
            .bind(moved.dimension)
            .bind(moved.old_value)
            .bind(moved.new_value)
            .bind(reason)
            .bind(moved.facets)
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }

    /// Puts a value where the user wants it. What was observed before that no longer counts.
    pub async fn reset(&mut self, dimension: Dimension, new_value: f64, reason: &str) -> Result<()> {
        let old_value = self.soul.values.get(dimension);
        self.soul.values.set(dimension, new_value);
        self.soul.buffers.remove(&dimension);
        if old_value == new_value {
            Ok(())
        } else {
            self.record(Move { dimension, old_value, new_value, facets: Vec::new() }, reason).await
        }
    }

    pub async fn store(&mut self) -> Result<()> {
        let (Soul { values, buffers, synthesis }, settings) = (&self.soul, self.settings);
        let limits = json!({"max_facets_per_day": settings.observe.max_facets_per_day, "max_passes_per_day": settings.evolve.max_passes_per_day});
        let (personality, emotion) = (values.matrix(false), values.matrix(true));
        let yaml =
            to_yaml(&json!({"user": self.user, "personality": personality, "emotion": emotion, "buffers": buffers}));
        let store =
            sqlx::query("SELECT upsert_soul_state($1, $2, $3, $4, $5, $6, $7, $8, $9)").bind(&self.user).bind(yaml);
        let store = store.bind(Json(personality)).bind(Json(emotion)).bind(Json(buffers)).bind(Json(synthesis));
        store.bind(Json(settings)).bind(limits).bind(AGENT).execute(&mut *self.tx).await?;
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        self.store().await?;
        self.tx.commit().await
    }
}

pub async fn show(engine: &Engine, user: UserId) -> Result<ShownSoul> {
    let mut tx = engine.db.begin(user).await?;
    let ((_, soul), facets) = (load(&mut tx).await?, facets(&mut tx, None).await?);
    let waiting = soul.buffers.iter().filter(|(_, buffer)| !buffer.is_empty());
    Ok(ShownSoul {
        personality: soul.values.matrix(false),
        emotion: soul.values.matrix(true),
        buffers: waiting
            .map(|(&dimension, buffer)| {
                (dimension, quotes(&facets, buffer.iter().map(|waiting| waiting.facet), dimension))
            })
            .collect(),
        moves: moves(&mut tx, &facets).await?,
        awaiting_approval: awaiting_approval(&soul, &engine.settings.soul),
        profile: soul.synthesis.profile.as_deref().map(with_commitments),
        version_tag: soul.synthesis.version_tag,
        observes_by_itself: sqlx::query_scalar("SELECT observes_by_itself FROM user_evolution_config")
            .fetch_one(&mut *tx)
            .await?,
    })
}

pub async fn list_facets(engine: &Engine, user: UserId) -> Result<Vec<StoredFacet>> {
    facets(&mut engine.db.begin(user).await?, None).await
}

pub(in crate::engine) async fn served_profile(tx: &mut UserTx) -> Result<Option<String>> {
    let profile: Option<String> =
        sqlx::query_scalar("SELECT (SELECT synthesis ->> 'profile' FROM soul_states)").fetch_one(&mut **tx).await?;
    Ok(profile.as_deref().map(with_commitments))
}
