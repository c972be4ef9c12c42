//! Lists that come a page at a time.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::error::{Error, Result};

/// Which part of a list is wanted. The default is all of it.
#[derive(Debug, Clone, Default)]
pub struct Window {
    pub limit: Option<u16>,
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` to get the next page. Null on the last.
    pub next_cursor: Option<String>,
}

impl Window {
    /// One row more than the page holds, which shows whether there is another page.
    pub fn rows(&self) -> Option<i64> {
        self.limit.map(|limit| i64::from(limit) + 1)
    }

    pub fn position<T: FromStr>(&self) -> Result<Option<T>> {
        let parse =
            |cursor: &str| cursor.parse().map_err(|_| Error::usage("the cursor is not one that this list gave"));
        self.cursor.as_deref().map(parse).transpose()
    }

    /// Makes a page of up to [`Self::rows`] items. `cursor` gives the position after an item.
    pub fn page<T>(&self, mut items: Vec<T>, cursor: impl FnOnce(&T) -> String) -> Page<T> {
        let limit = self.limit.map_or(usize::MAX, usize::from);
        let has_more = items.len() > limit;
        items.truncate(limit);
        Page { next_cursor: items.last().filter(|_| has_more).map(cursor), items }
    }

    /// For a list whose cursor is the number of items before the page.
    pub fn offset(&self) -> Result<u32> {
        Ok(self.position()?.unwrap_or(0))
    }

    pub fn page_at_offset<T>(&self, items: Vec<T>) -> Result<Page<T>> {
        let next = u64::from(self.offset()?) + u64::from(self.limit.unwrap_or(0));
        Ok(self.page(items, |_| next.to_string()))
    }

    /// A page of a list that is already in memory.
    pub fn slice<T>(&self, all: impl IntoIterator<Item = T>) -> Result<Page<T>> {
        self.page_at_offset(all.into_iter().skip(self.offset()? as usize).collect())
    }
}
