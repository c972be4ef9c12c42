//! How skills are used, by the days of the viewer's time zone.

use chrono::{DateTime, Days, NaiveDate, NaiveTime, TimeDelta, Utc, Weekday};
use chrono_tz::Tz;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use utoipa::{IntoParams, ToSchema};

use crate::db::sql;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::engine::Engine;

const WEEK: u16 = 7;
const DEFAULT_DAYS: u16 = 30;
const MOST_DAYS: u16 = 366;

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Period {
    /// Today and the days before it.
    #[param(minimum = 7, maximum = 366, default = 30)]
    pub days: Option<u16>,
    /// An IANA name. By default, UTC.
    #[param(example = "Asia/Shanghai")]
    pub time_zone: Option<String>,
}

/// A use is a conversation that got a skill.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Statistics {
    pub uses: i64,
    pub skills_used: i64,
    /// The ten that were used most in the period.
    pub top: Vec<SkillUses>,
    /// The three that were used most in the last seven days.
    pub most_active: Vec<SkillUses>,
    pub daily: Vec<TrendPoint>,
    /// Whole weeks from Monday, so the first may start before the period.
    pub weekly: Vec<TrendPoint>,
    pub categories: Vec<CategoryUses>,
    /// Served skills that no conversation has used for 30 days.
    pub idle: Vec<IdleSkill>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SkillUses {
    pub skill: String,
    pub uses: i64,
    pub last_used_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TrendPoint {
    pub start: NaiveDate,
    pub uses: i64,
    pub top_skill: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CategoryUses {
    pub category: String,
    pub uses: i64,
    pub top_skill: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct IdleSkill {
    pub skill: String,
    pub days_unused: i32,
    pub last_used_at: Option<DateTime<Utc>>,
}

pub async fn statistics(engine: &Engine, user: UserId, period: &Period, now: DateTime<Utc>) -> Result<Statistics> {
    let zone: Tz = period
        .time_zone
        .as_deref()
        .unwrap_or("UTC")
        .parse()
        .map_err(|_| Error::usage("time_zone is not an IANA name, such as Asia/Shanghai"))?;
    let count = period.days.unwrap_or(DEFAULT_DAYS);
    if !(WEEK..=MOST_DAYS).contains(&count) {
        return Err(Error::usage(format!("days is from {WEEK} to {MOST_DAYS}")));
    }
    let today = now.with_timezone(&zone).date_naive();
    let days = (0..count).rev().map(|back| today - Days::new(back.into())).collect_vec();
    let weeks = days.iter().map(|day| day.week(Weekday::Mon).first_day()).dedup().collect_vec();
    let starts = |dates: &[NaiveDate]| dates.iter().map(|date| start_of(*date, zone)).collect_vec();
    let query = sqlx::query_scalar(sql!("cockpit/statistics"))
        .bind(&days)
        .bind(starts(&days))
        .bind(&weeks)
        .bind(starts(&weeks))
        .bind(start_of(days[usize::from(count - WEEK)], zone));
    let Json(statistics) = query.fetch_one(&mut *engine.db.begin(user).await?).await?;
    Ok(statistics)
}

/// Worked out here, since browsers report old zone names that a database server may lack.
/// Where clocks jump over midnight, the day starts with its first hour that exists.
fn start_of(date: NaiveDate, zone: Tz) -> DateTime<Utc> {
    let midnight = date.and_time(NaiveTime::MIN);
    let first = (0..=24).find_map(|hour| (midnight + TimeDelta::hours(hour)).and_local_timezone(zone).earliest());
    first.map_or(midnight.and_utc(), |moment| moment.to_utc())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_day_without_a_midnight_starts_at_one() {
        let start = super::start_of("2024-09-08".parse().unwrap(), chrono_tz::America::Santiago);
        assert_eq!(start.to_rfc3339(), "2024-09-08T04:00:00+00:00");
    }
}
