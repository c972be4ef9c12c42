//! Stored rules and their evidence.

use sqlx::types::Json;

use crate::db::{UserTx, sql};
use crate::domain::error::Result;
use crate::domain::ids::{RuleId, SkillId};
use crate::domain::proposal::NewRule;
use crate::domain::skill::Rule;

/// Every rule that any version of the skill has had.
pub async fn of_skill(tx: &mut UserTx, skill: SkillId) -> Result<Vec<Rule>> {
    Ok(sqlx::query_as(sql!("rules/of_skill")).bind(skill).fetch_all(&mut **tx).await?)
}

pub async fn save(tx: &mut UserTx, skill: SkillId, rules: &[NewRule]) -> Result<()> {
    for rule in rules {
        let save =
            sqlx::query(sql!("rules/save")).bind(RuleId::generate()).bind(skill).bind(rule.kind).bind(&rule.text);
        save.bind(&rule.attachment).bind(Json(&rule.evidence)).execute(&mut **tx).await?;
    }
    Ok(())
}
