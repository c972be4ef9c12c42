//! Compares sets of files, and joins two changes that were made to a skill apart from each other.

use itertools::Itertools;

use super::error::Result;
use super::evolution::{EVOLUTION_FILE, Evolution, stitch};
use super::skill_document::{Files, SKILL_FILE};

pub struct Merged {
    pub files: Files,
    /// The files in which both sides changed the same lines. They are as `theirs` has them.
    pub conflicts: Vec<String>,
}

/// All three must have a `SKILL.md`. Experience never conflicts: both sides' entries and removals count.
pub fn three_way(base: &Files, ours: &Files, theirs: &Files) -> Result<Merged> {
    if ours == base || ours == theirs {
        return Ok(Merged { files: theirs.clone(), conflicts: Vec::new() });
    }
    let (before, after, mut evolution) = (Evolution::of(base)?, Evolution::of(theirs)?, Evolution::of(ours)?);
    evolution.remove(&before.without(&after));
    evolution.merge(after.without(&before));
    let [base, ours, theirs] = [base, ours, theirs].map(|files| with_same_block(files, evolution.is_empty()));
    let (base, ours, theirs) = (base?, ours?, theirs?);

    let mut merged = Merged { files: Files::new(), conflicts: Vec::new() };
    for path in ours.keys().chain(theirs.keys()).unique() {
        let text = match [&base, &ours, &theirs].map(|files| files.get(path)) {
            [_, ours, theirs] if path == EVOLUTION_FILE => ours.or(theirs).cloned(),
            [base, ours, theirs] if base == ours || ours == theirs => theirs.cloned(),
            [base, ours, theirs] if base == theirs => ours.cloned(),
            [base, ours, theirs] => {
                let joined =
                    base.zip(ours).zip(theirs).and_then(|((base, ours), theirs)| diffy::merge(base, ours, theirs).ok());
                merged.conflicts.extend(joined.is_none().then(|| path.clone()));
                joined.or(theirs.cloned())
            }
        };
        merged.files.extend(text.map(|text| (path.clone(), text)));
    }
    evolution.write_to(&mut merged.files)?;
    Ok(merged)
}

/// What changed from the first set of files to the second, each under its label.
pub fn unified_diff([from, to]: [&str; 2], [old, new]: [&Files; 2]) -> String {
    let patch = |path: &String| {
        let [before, after] = [old, new].map(|files| files.get(path).map_or("", String::as_str));
        let mut options = diffy::DiffOptions::new();
        options.set_original_filename(format!("{from}/{path}")).set_modified_filename(format!("{to}/{path}"));
        options.create_patch(before, after).to_string()
    };
    old.keys().chain(new.keys()).unique().filter(|path| old.get(*path) != new.get(*path)).map(patch).collect()
}

/// A stand-in keeps the block's place while the lines around it are merged.
fn with_same_block(files: &Files, is_empty: bool) -> Result<Files> {
    let stand_in = Evolution { custom_prompts: if is_empty { "" } else { "…" }.into(), ..Evolution::default() };
    let mut files = files.clone();
    files.insert(SKILL_FILE.into(), stitch(&files[SKILL_FILE], &stand_in)?);
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn skill(lines: &str, preferences: &[&str]) -> Files {
        let mut files = Files::from([(SKILL_FILE.into(), lines.chars().map(|line| format!("{line}\n")).collect())]);
        let preferences = preferences.iter().map(|&text| text.into()).collect();
        Evolution { preferences, ..Evolution::default() }.write_to(&mut files).unwrap();
        files
    }

    #[test]
    fn lines_and_experience_of_both_sides_survive() {
        let merged =
            three_way(&skill("abcde", &["old"]), &skill("Abcde", &["old", "ours"]), &skill("abcdef", &["theirs"]))
                .unwrap();
        assert_eq!((merged.files, merged.conflicts), (skill("Abcdef", &["ours", "theirs"]), vec![]));
    }

    #[test]
    fn a_conflict_is_named_and_keeps_the_experience() {
        let merged = three_way(&skill("abc", &[]), &skill("aXc", &["ours"]), &skill("aYc", &[])).unwrap();
        assert_eq!((merged.files, merged.conflicts), (skill("aYc", &["ours"]), vec![SKILL_FILE.to_owned()]));
    }
}
