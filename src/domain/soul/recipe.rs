//! Workflow recipes: waves of tasks, and the tasks that a user's leanings add to them.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::facet::Facet;
use super::matrix::{Dimension, Direction};
use crate::domain::error::{Error, Result, without_values};
use crate::domain::skill_document::is_valid_name;
use crate::domain::yaml;

pub const MAX_RECIPE_BYTES: usize = 64 << 10;

/// By name.
pub type Recipes = BTreeMap<String, Recipe>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub name: String,
    pub description: String,
    /// A goal that holds one of these, at the start of a word, fits the recipe.
    pub trigger_patterns: Vec<String>,
    pub waves: Vec<Wave>,
}

/// Tasks that can be done side by side.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Wave {
    pub tasks: Vec<RecipeTask>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RecipeTask {
    pub id: String,
    pub description: String,
    #[serde(default)]
    pub depends_on: Vec<String>,
    pub verification: String,
    #[serde(default)]
    pub skills: Vec<String>,
}

#[derive(Deserialize)]
struct Amendment {
    dimension: Dimension,
    direction: Direction,
    place: Place,
    task: RecipeTask,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    First,
    Last,
}

static AMENDMENTS: LazyLock<Vec<Amendment>> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../../seeds/soul/amendments.yaml")).expect("the seed is valid")
});

/// A task that a recipe gained or lost, with the facets that lean that way.
pub struct Amended {
    pub task: String,
    pub is_added: bool,
    pub dimension: Dimension,
    pub direction: Direction,
    pub facets: Vec<i64>,
    /// Those that lean the other way.
    pub against: usize,
}

pub fn shipped() -> Recipes {
    static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/seeds/soul/recipes");
    let recipes = FOLDER
        .files()
        .filter_map(|file| file.contents_utf8())
        .map(|text| Recipe::parse(text).expect("the seed is valid"));
    recipes.map(|recipe| (recipe.name.clone(), recipe)).collect()
}

impl Recipe {
    pub fn parse(yaml: &str) -> Result<Self> {
        if yaml.len() > MAX_RECIPE_BYTES {
            return Err(Error::invalid(format!("a recipe may have {} KB", MAX_RECIPE_BYTES >> 10)));
        }
        let recipe: Self = yaml::read(yaml)
            .map_err(|error| Error::invalid(format!("the recipe cannot be read: {}", without_values(&error))))?;
        recipe.check().map(|()| recipe)
    }

    /// A task may depend only on earlier waves, which also rules out a cycle.
    pub fn check(&self) -> Result<()> {
        let fault = |cause: String| Err(Error::invalid(format!("the recipe is not valid: {cause}")));
        if !is_valid_name(&self.name) || self.description.trim().is_empty() {
            return fault("it needs a description, and a name of lowercase letters, digits and hyphens".into());
        }
        if self.waves.is_empty() || self.waves.iter().any(|wave| wave.tasks.is_empty()) {
            return fault("it needs a wave, and each wave a task".into());
        }
        let mut earlier = HashSet::new();
        for wave in &self.waves {
            if let Some(task) = wave.tasks.iter().find(|task| !task.depends_on.iter().all(|id| earlier.contains(id))) {
                return fault(format!("{} depends on a task that is in no earlier wave", task.id));
            }
            let is_blank = |task: &RecipeTask| {
                [&task.id, &task.description, &task.verification].iter().any(|text| text.trim().is_empty())
            };
            if let Some(task) = wave.tasks.iter().find(|task| is_blank(task) || !earlier.insert(&task.id)) {
                return fault(format!("{:?} needs an id of its own, a description and a verification", task.id));
            }
        }
        Ok(())
    }

    fn fits(&self, facet: &Facet) -> bool {
        let goal = facet.underlying_goal.to_lowercase();
        let opens_a_word =
            |(start, _): (usize, &str)| !goal[..start].ends_with(|before: char| before.is_ascii_alphanumeric());
        self.trigger_patterns.iter().any(|pattern| goal.match_indices(&pattern.to_lowercase()).any(opens_a_word))
    }

    /// Makes each change that the facets which fit it ask for by a lead of `observations`.
    pub fn evolve(&mut self, facets: &[(i64, &Facet)], observations: usize) -> Vec<Amended> {
        let fitting = facets.iter().filter(|(_, facet)| self.fits(facet)).collect_vec();
        let leaning = |dimension, direction| {
            let leans = |facet: &Facet| {
                facet
                    .proposed_adjustments
                    .iter()
                    .any(|asked| (asked.dimension, asked.direction) == (dimension, direction))
            };
            fitting.iter().filter(|(_, facet)| leans(facet)).map(|(id, _)| *id).collect_vec()
        };
        let mut amended = Vec::new();
        for Amendment { dimension, direction, place, task } in AMENDMENTS.iter() {
            let is_added = self.waves.iter().flat_map(|wave| &wave.tasks).all(|known| known.id != task.id);
            let direction = if is_added { *direction } else { direction.opposite() };
            let (facets, against) = (leaning(*dimension, direction), leaning(*dimension, direction.opposite()).len());
            if facets.len() >= against + observations
                && if is_added { self.add(task, place) } else { self.remove(task) }
            {
                amended.push(Amended {
                    task: task.id.clone(),
                    is_added,
                    dimension: *dimension,
                    direction,
                    facets,
                    against,
                });
            }
        }
        amended
    }

    fn add(&mut self, task: &RecipeTask, place: &Place) -> bool {
        if *place == Place::First {
            self.waves[0].tasks.iter_mut().for_each(|later| later.depends_on.push(task.id.clone()));
            self.waves.insert(0, Wave { tasks: vec![task.clone()] });
        } else {
            let depends_on =
                self.waves.iter().tail(1).flat_map(|wave| &wave.tasks).map(|earlier| earlier.id.clone()).collect();
            self.waves.push(Wave { tasks: vec![RecipeTask { depends_on, ..task.clone() }] });
        }
        true
    }

    /// A task that the user has reworded is theirs, and so is the only one of a recipe.
    fn remove(&mut self, task: &RecipeTask) -> bool {
        let all = self.waves.iter().flat_map(|wave| &wave.tasks).collect_vec();
        let own = all
            .iter()
            .find(|known| (&known.id, &known.description) == (&task.id, &task.description))
            .filter(|_| all.len() > 1);
        let Some(inherited) = own.map(|own| own.depends_on.clone()) else { return false };
        for wave in &mut self.waves {
            wave.tasks.retain(|known| known.id != task.id);
            for later in wave.tasks.iter_mut().filter(|later| later.depends_on.contains(&task.id)) {
                later.depends_on =
                    later.depends_on.iter().filter(|id| **id != task.id).chain(&inherited).unique().cloned().collect();
            }
        }
        self.waves.retain(|wave| !wave.tasks.is_empty());
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::soul::facet::Adjustment;

    fn asking(direction: Direction) -> Facet {
        let proposed_adjustments =
            Dimension::ALL.map(|dimension| Adjustment { dimension, direction, evidence: String::new() }).into();
        Facet { underlying_goal: "Fix the login bug".into(), proposed_adjustments, ..Facet::default() }
    }

    #[test]
    fn three_observations_change_the_recipes_that_they_fit_and_leave_them_valid() {
        let (mut recipes, [up, down]) = (shipped(), [Direction::Up, Direction::Down].map(asking));
        assert!(recipes.get_mut("write-a-document").unwrap().evolve(&[(1, &up); 3], 3).is_empty());
        let recipe = recipes.get_mut("fix-a-bug").unwrap();
        assert!(recipe.evolve(&[(1, &up), (2, &up), (3, &up), (4, &down)], 3).is_empty());
        for (facet, changes) in [(&up, 4), (&up, 0), (&down, 6)] {
            assert_eq!(recipe.evolve(&[(1, facet); 3], 3).len(), changes);
            recipe.check().unwrap();
        }
        assert_eq!(
            recipe.waves.iter().map(|wave| &wave.tasks[0].id).join(" "),
            "agree-on-plan reproduce mend explain-choices"
        );
    }

    #[test]
    fn a_task_may_depend_only_on_earlier_waves() {
        let yaml = "{name: a, description: A., trigger_patterns: [], waves: [{tasks: [{id: x, description: X., verification: V., depends_on: [x]}]}]}";
        assert!(Recipe::parse(yaml).unwrap_err().message.contains("no earlier wave"));
    }
}
