//! YAML from outside. A few aliases can take gigabytes to expand, so it may have none.

use serde::de::{DeserializeOwned, Error as _, IgnoredAny};

/// Text with a fault is refused before any of it is built, as aliases ahead of the fault would be expanded.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, serde_yaml::Error> {
    check(text)?;
    if !is_yaml_without_aliases(text) {
        return Err(serde_yaml::Error::custom("it uses a YAML alias"));
    }
    serde_yaml::from_str(text)
}

pub fn has_aliases(text: &str) -> bool {
    is_yaml(text) && !is_yaml_without_aliases(text)
}

pub fn is_yaml(text: &str) -> bool {
    check(text).is_ok()
}

/// Ignoring the values leaves aliases unexpanded, so this is cheap even for an alias bomb.
fn check(text: &str) -> Result<IgnoredAny, serde_yaml::Error> {
    serde_yaml::from_str(text)
}

/// Inside text `@` is as good as `*`, but it cannot open a node. So the swap breaks aliases and nothing else.
fn is_yaml_without_aliases(text: &str) -> bool {
    is_yaml(&text.replace('*', "@"))
}
