//! The level and the abilities that a library has grown to.

use serde::Serialize;
use utoipa::ToSchema;

pub const TOP_LEVEL: i64 = 10;
/// Level `n` starts at this many points times `(n - 1)²`, so the first skill gains a level and later levels take longer.
const LEVEL_STEP: i64 = 10;
/// An ability with this many points is half way to 100, which it never passes.
pub const HALF_WAY_POINTS: i64 = 30;
const POINTS_FOR_EACH: Achievements = Achievements { skills: 10, babies: 1, improvements: 5, uses: 1 };

#[derive(Debug, Clone, Copy, Default, Serialize, sqlx::FromRow, ToSchema)]
pub struct Achievements {
    /// Those that are served.
    pub skills: i64,
    pub babies: i64,
    /// Candidates that replaced an earlier version.
    pub improvements: i64,
    pub uses: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Growth {
    /// `1 + floor(sqrt(points / step))`, up to `top_level`.
    pub level: i64,
    pub top_level: i64,
    pub step: i64,
    /// Each of `counts` times its entry in `points_for_each`.
    pub points: i64,
    pub counts: Achievements,
    pub points_for_each: Achievements,
    /// The points at which this level starts.
    pub level_at: i64,
    /// Null at the top.
    pub next_level_at: Option<i64>,
}

impl Achievements {
    pub fn plus(self, other: Self) -> Self {
        Self {
            skills: self.skills + other.skills,
            babies: self.babies + other.babies,
            improvements: self.improvements + other.improvements,
            uses: self.uses + other.uses,
        }
    }

    fn points(self) -> i64 {
        let each = POINTS_FOR_EACH;
        self.skills * each.skills
            + self.babies * each.babies
            + self.improvements * each.improvements
            + self.uses * each.uses
    }

    /// From 0 to 100.
    pub fn ability(self) -> i64 {
        100 * self.points() / (self.points() + HALF_WAY_POINTS)
    }

    pub fn growth(self) -> Growth {
        let (points, start) = (self.points(), |level: i64| LEVEL_STEP * (level - 1).pow(2));
        let level = TOP_LEVEL.min(1 + (points / LEVEL_STEP).isqrt());
        Growth {
            level,
            top_level: TOP_LEVEL,
            step: LEVEL_STEP,
            points,
            counts: self,
            points_for_each: POINTS_FOR_EACH,
            level_at: start(level),
            next_level_at: (level < TOP_LEVEL).then(|| start(level + 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_start_at_squares_and_end_at_ten() {
        let level = |uses| Achievements { uses, ..Default::default() }.growth();
        assert_eq!([0, 9, 10, 39, 40, 809, 810, 1_000_000].map(|uses| level(uses).level), [1, 1, 2, 2, 3, 9, 10, 10]);
        assert_eq!((level(50).level_at, level(50).next_level_at, level(810).next_level_at), (40, Some(90), None));
    }
}
