//! Cron expressions as crontab reads them, in a time zone.

use std::collections::BTreeSet;

use chrono::{DateTime, NaiveDateTime, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;
use itertools::Itertools;

use super::error::{Error, Result};

const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// No clock has ever been put back by more.
const LONGEST_SHIFT: TimeDelta = TimeDelta::hours(3);

#[derive(Debug, Clone)]
pub struct Schedule {
    /// A time matches if any of these does. They run on the wall clock, written as UTC.
    parts: Vec<cron::Schedule>,
    pub zone: Tz,
}

impl Schedule {
    /// Takes crontab's five fields or one of its nicknames. A sixth field, in front, is the second.
    pub fn parse(expression: &str, zone: Tz) -> Result<Self> {
        let invalid = |cause: &str| {
            Error::usage(format!("the schedule {expression:?} {cause}"))
                .with_hint("Write minute, hour, day of month, month and day of week, such as \"0 2 * * *\".")
        };
        let fields = match expression.trim() {
            "@hourly" => "0 * * * *",
            "@daily" | "@midnight" => "0 0 * * *",
            "@weekly" => "0 0 * * 0",
            "@monthly" => "0 0 1 * *",
            "@yearly" | "@annually" => "0 0 1 1 *",
            other => other,
        };
        let (second, [minute, hour, day, month, weekday]) = match fields.split_whitespace().collect_vec()[..] {
            [minute, hour, day, month, weekday] => ("0", [minute, hour, day, month, weekday]),
            [second, minute, hour, day, month, weekday] => (second, [minute, hour, day, month, weekday]),
            _ => return Err(invalid("does not have five fields")),
        };
        let names = weekday_names(weekday).ok_or_else(|| invalid("has a day of week that is not 0 to 7 or a name"))?;
        // Where both kinds of day are restricted, crontab wants either.
        let days = match day.starts_with('*') || weekday.starts_with('*') {
            true => vec![(day, names.as_str())],
            false => vec![(day, "*"), ("*", names.as_str())],
        };
        let part = |(day, weekday)| format!("{second} {minute} {hour} {day} {month} {weekday}").parse();
        let parts: Vec<cron::Schedule> =
            days.into_iter().map(part).try_collect().map_err(|_| invalid("has a field that is out of range"))?;
        let ever_fires = parts.iter().any(|part| part.after(&DateTime::UNIX_EPOCH).next().is_some());
        ever_fires.then_some(Self { parts, zone }).ok_or_else(|| invalid("never fires"))
    }

    /// The last tick at or before `now`. However many were missed, there is only this one to catch up with.
    pub fn latest(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let wall_clock = |moment: DateTime<Utc>| moment.with_timezone(&self.zone).naive_local().and_utc();
        // In an hour that repeats, the wall clock has already been further than it is now.
        let furthest = wall_clock(now).max(wall_clock(now - LONGEST_SHIFT) + LONGEST_SHIFT) + TimeDelta::seconds(1);
        let latest = |part: &cron::Schedule| {
            part.after(&furthest).rev().map(|tick| self.moment(tick.naive_utc())).find(|tick| *tick <= now)
        };
        self.parts.iter().filter_map(latest).max()
    }

    /// A time that happens twice means the first. One that is skipped means the moment at which the clock jumps.
    pub fn moment(&self, wall_clock: NaiveDateTime) -> DateTime<Utc> {
        let later = std::iter::successors(Some(wall_clock), |time| Some(*time + TimeDelta::minutes(1)));
        let mut existing = later.filter_map(|time| self.zone.from_local_datetime(&time).earliest());
        existing.next().expect("every gap in a clock ends").to_utc()
    }
}

/// The `cron` crate counts Sunday as 1, so crontab's numbers become names.
fn weekday_names(field: &str) -> Option<String> {
    let number = |day: &str| {
        let named = WEEKDAYS.iter().position(|name| name.eq_ignore_ascii_case(day));
        named.or(day.parse().ok()).filter(|number| *number <= 7)
    };
    let mut days = BTreeSet::new();
    for item in field.split(',') {
        let (range, step) = item.split_once('/').unwrap_or((item, "1"));
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (0, 6),
            Some((first, last)) => (number(first)?, number(last)?),
            None => (number(range)?, if item == range { number(range)? } else { 7 }),
        };
        let last = if last == 0 && first > 0 { 7 } else { last };
        let step = step.parse().ok().filter(|step| *step > 0 && first <= last)?;
        days.extend((first..=last).step_by(step).map(|day| day % 7));
    }
    Some(days.into_iter().map(|day| WEEKDAYS[day]).join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ticks that a scheduler sees if it looks every ten minutes.
    fn ticks(expression: &str, zone: Tz, from: &str, days: i64, format: &str) -> String {
        let (schedule, from) = (Schedule::parse(expression, zone).unwrap(), format!("{from}T00:00:00Z"));
        let from: DateTime<Utc> = from.parse().unwrap();
        let looks = (0..days * 144).map(|look| from + TimeDelta::minutes(look * 10));
        let ticks = looks.filter_map(|now| schedule.latest(now)).dedup().filter(|tick| *tick >= from);
        ticks.map(|tick| tick.format(format)).join(" ")
    }

    #[test]
    fn days_mean_what_they_mean_in_crontab() {
        // 1 March 2027 is a Monday.
        let days = |expression| ticks(expression, Tz::UTC, "2027-03-01", 14, "%-d");
        assert_eq!(days("0 2 * * 1"), "1 8");
        assert_eq!(["0 2 * * 0", "0 2 * * 7", "0 2 * MAR Sun", "@weekly"].map(days), ["7 14"; 4]);
        assert_eq!(["0 2 * * 5-7", "0 2 * * fri-sun"].map(days), ["5 6 7 12 13 14"; 2]);
        assert_eq!(days("0 2 * * */3"), "3 6 7 10 13 14");
        assert_eq!(days("0 2 3,4 * 1"), "1 3 4 8");
        assert_eq!(days("0 2 */2 * 1"), "1");
    }

    #[test]
    fn a_daily_tick_fires_once_when_the_clocks_change() {
        let berlin = |from| ticks("30 2 * * *", Tz::Europe__Berlin, from, 3, "%-d@%H:%M");
        assert_eq!(berlin("2027-03-27"), "27@01:30 28@01:00 29@00:30");
        assert_eq!(berlin("2027-10-30"), "30@00:30 31@00:30 1@01:30");
    }

    #[test]
    fn a_wrong_expression_is_named() {
        for expression in ["", "0 2 * *", "60 2 * * *", "0 2 * * 8", "0 2 * * 5-2", "0 2 * * */0", "0 0 30 2 *"] {
            assert!(Schedule::parse(expression, Tz::UTC).unwrap_err().message.contains(expression));
        }
    }
}
